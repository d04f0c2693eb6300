"""A brain as a subject: finding its genes, scoring many genomes with one compile, writing back."""
