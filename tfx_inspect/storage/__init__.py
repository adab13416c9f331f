"""The one layer over local paths and URIs: listing, reading and atomic writing."""
