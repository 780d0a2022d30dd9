# The programs that come with the library.
