format: 1
"min_norm_fit: s > 1e-10 * s.max() -> s > 5e-11 * s.max()": >-
  Only a singular value near the cut-off could tell them apart, and right solutions built on
  lstsq or pinv cut off elsewhere, so no case has one between 1e-14 and 1e-6 of the largest.
