import shapes.lines
