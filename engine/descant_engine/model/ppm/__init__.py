"""The model of Pearce and Wiggins (2007): PPM* for each viewpoint, and their combination."""
