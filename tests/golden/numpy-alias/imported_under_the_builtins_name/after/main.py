from numpy import zeros

totals = zeros(3, float)
