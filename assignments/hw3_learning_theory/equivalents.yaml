format: 1
"binomial_tail: abs(count / m - phi) > gamma + 1e-09 -> abs(count / m - phi) >= gamma + 1e-09":
  Differs only for a deviation of exactly gamma + 1e-9, which rounding decides.
"erm_threshold: np.sum(predictions != y, axis=1) -> np.mean(predictions != y, axis=1)":
  Dividing every count by m leaves their order alone.
"vc_dimension: for size in range(n, 0, -1): -> for size in range(n, -1, -1):":
  The empty set of columns is always shattered, and gives the same 0 as the last line.
