format: 1
"fit_logistic_newton: for _ in range(100): -> for _ in range(101):": On fair data Newton's method stops long before the cap.
"fit_logistic_newton: for _ in range(100): -> for _ in range(99):": On fair data Newton's method stops long before the cap.
"fit_logistic_newton: np.abs(step).max() < 1e-10 -> np.abs(step).max() <= 1e-10": One more step at the minimizer changes only rounding.
"fit_logistic_newton: np.abs(step).max() < 1e-10 -> np.abs(step).max() < 5e-11": One more step at the minimizer changes only rounding.
"fit_logistic_newton: break -> continue": Further steps stay at the minimizer, so this is only slower.
"holdout_accuracy: _linear_score(theta, X[n_train:]) > 0 -> _linear_score(theta, X[n_train:]) >= 0": Rounding decides whether a fitted logit is exactly 0, so no fair case has one.
