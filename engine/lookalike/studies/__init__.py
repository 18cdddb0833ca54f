"""Questions asked of a collection: splits, metrics, the dimension sweep, sampling."""
