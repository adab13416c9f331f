"""Images and tensors: recognising, decoding, checking and drawing them."""
