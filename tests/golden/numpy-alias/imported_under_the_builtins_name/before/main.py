from numpy import float, zeros

totals = zeros(3, float)
