"""The melody model of Pearce and Wiggins (2007): viewpoints, PPM*, and their combination."""
