/* The page of `varve view` and of the inspector, which embed.cmake assembles from this folder. A file's data
 * goes between its two halves, or null for a page that asks a server. */
#ifndef VARVE_PAGE_PAGE_H
#define VARVE_PAGE_PAGE_H

/* Each ends in a NUL. */
extern const unsigned char varve_page_before_data[];
extern const unsigned char varve_page_after_data[];

#endif
