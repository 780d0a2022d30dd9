/* Jansson as the reader's parser: it judges grammar, duplicate keys, escapes and UTF-8. */
#ifndef VARVE_SERIALIZE_JSON_FRONT_JANSSON_H
#define VARVE_SERIALIZE_JSON_FRONT_JANSSON_H

#include "serialize/json/backend.h"

varve_json_parser varve_jansson_parser(void);

#endif
