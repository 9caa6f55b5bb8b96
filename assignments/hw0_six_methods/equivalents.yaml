format: 1
"knn_predict: np.argsort(distances, axis=1, kind='stable') -> np.argsort(distances, kind='stable')": Axis 1 is the last axis, which is the default.
