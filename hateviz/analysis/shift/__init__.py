"""Why a model does worse on one split than on another: one module for each cause."""
