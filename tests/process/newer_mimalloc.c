/* Makes the library take its heap for mimalloc 3, from which it gets no slabs. */

int mi_version(void) {
    return 30401;
}
