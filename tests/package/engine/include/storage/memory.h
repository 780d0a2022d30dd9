/* The host's own header, under the path of one of varve's private ones. */
#error "varve has included a header of its host"
