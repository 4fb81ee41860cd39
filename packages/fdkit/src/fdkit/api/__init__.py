"""The functions that do a whole job: read, analyse, and deliver a result."""
