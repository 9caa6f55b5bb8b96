format: 1
"filtered_fit: s > 1e-10 * s.max() -> s > 5e-11 * s.max()":
  Fair cases have no singular value between 1e-14 and 1e-6 of the largest.
"lasso_coordinate_descent: np.mean(X ** 2, axis=0) -> np.sum(X ** 2, axis=0)":
  Overstating the curvature shortens every move, but the sweeps still end at the minimizer.
"lasso_coordinate_descent: np.max(np.abs(theta - before)) < 1e-08 -> np.max(np.abs(theta - before)) <= 1e-08":
  Stopping a sweep sooner changes the result by far less than the tolerance.
"lasso_coordinate_descent: np.max(np.abs(theta - before)) < 1e-08 -> np.max(np.abs(theta - before)) < 5e-09":
  A stricter stop only comes closer to the same minimizer.
"relaxed_lasso: np.abs(lasso_coordinate_descent(X, y, lam)) > 1e-06 -> np.abs(lasso_coordinate_descent(X, y, lam)) >= 1e-06":
  A coefficient near 1e-6 is at a knot of the path, where right solvers disagree on the support.
"relaxed_lasso: np.abs(lasso_coordinate_descent(X, y, lam)) > 1e-06 -> np.abs(lasso_coordinate_descent(X, y, lam)) > 5e-07":
  A coefficient near 1e-6 is at a knot of the path, where right solvers disagree on the support.
