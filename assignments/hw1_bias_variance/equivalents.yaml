format: 1
"_centred_powers: np.vander(2 * x - 1, degree + 1) -> np.vander(2 * x + 1, degree + 1)": Shifting or stretching x leaves the least-squares polynomial unchanged.
"_centred_powers: np.vander(2 * x - 1, degree + 1) -> np.vander(2 + x - 1, degree + 1)": Shifting or stretching x leaves the least-squares polynomial unchanged.
"_centred_powers: np.vander(2 * x - 1, degree + 1) -> np.vander(3 * x - 1, degree + 1)": Shifting or stretching x leaves the least-squares polynomial unchanged.
"_centred_powers: np.vander(2 * x - 1, degree + 1) -> np.vander(1 * x - 1, degree + 1)": Shifting or stretching x leaves the least-squares polynomial unchanged.
"_centred_powers: np.vander(2 * x - 1, degree + 1) -> np.vander(2 * x - 2, degree + 1)": Shifting or stretching x leaves the least-squares polynomial unchanged.
"_centred_powers: np.vander(2 * x - 1, degree + 1) -> np.vander(2 * x - 0, degree + 1)": Shifting or stretching x leaves the least-squares polynomial unchanged.
