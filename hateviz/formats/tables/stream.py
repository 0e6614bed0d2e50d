from hateviz.formats.datasets.texts import text_batches

__all__ = ["text_batches"]
