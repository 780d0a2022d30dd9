/* The viewer's page, which embed.cmake assembles from page/. A file's data goes between its two halves. */
#ifndef VARVE_COMMAND_PAGE_H
#define VARVE_COMMAND_PAGE_H

/* Each ends in a NUL. */
extern const unsigned char page_before_data[];
extern const unsigned char page_after_data[];

#endif
