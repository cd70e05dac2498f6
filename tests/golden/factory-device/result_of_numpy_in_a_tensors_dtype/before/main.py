import shapes.curves
