def named_features(a, b):
    return []
