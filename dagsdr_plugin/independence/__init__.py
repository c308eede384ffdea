"""Arrays in, a test result out. Nothing here knows a host or a graph."""
