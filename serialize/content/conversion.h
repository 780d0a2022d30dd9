/* Converts values between two layouts of a component, matching fields by name: from a world's layout to
 * content's, and back to that of a program whose structs may have changed.
 *
 * Names are matched once, into a tree of matches. Adjacent fields that need no conversion are merged into one
 * copy, so two equal layouts need a single memcpy. */
#ifndef VARVE_SERIALIZE_CONTENT_CONVERSION_H
#define VARVE_SERIALIZE_CONTENT_CONVERSION_H

#include "serialize/content/notes.h"
#include "serialize/content/omission.h"
#include "serialize/content/workspace.h"
#include "storage/types/type.h"

/* What an enumerator's bits become. */
typedef struct varve_enum_pair {
    uint64_t from;
    uint64_t to;
    bool is_gone; /* the new enum has none of its names */
} varve_enum_pair;

typedef struct varve_match {
    const varve_field *to;
    const varve_field *from;
    size_t copied;       /* if not 0, just copy this many bytes, which may cover later fields too */
    bool is_mismatched;  /* no value of `from` can be converted to `to` */
    bool elements_agree; /* an element or item can be copied as it is */
    bool keeps_numbers;  /* of enums: no name has a new value, so unnamed values are kept */
    const struct varve_match *parts; /* of structs: the fields that both have */
    size_t part_count;
    const varve_enum_pair *pairs; /* of enums, by `from` */
    size_t pair_count;
} varve_match;

typedef struct varve_conversion {
    const varve_type *to;
    const varve_type *from;
    varve_match whole;
} varve_conversion;

typedef struct varve_plan_desc {
    const varve_type *to;
    const varve_type *from;
    bool borrows; /* the results are copied before the source goes, so may point to its strings and lists */
    bool skips_unsaved; /* the source is a file, so fields that are not saved keep their values */
    varve_notes *notes; /* gets a note for each field that differs */
    size_t value_count; /* for the notes */
} varve_plan_desc;

varve_status varve_conversion_plan(varve_conversion *conversion, const varve_workspace *space,
                                   const varve_plan_desc *desc);

static inline bool varve_conversion_is_copy(const varve_conversion *conversion) {
    return conversion->whole.elements_agree;
}

/* Writes the matched fields of one value, and leaves the rest of `to` alone. A field that does not fit is
 * skipped, and the first such field is explained in *misfit, whose status is otherwise VARVE_OK. The call
 * itself fails, after reporting, only if the workspace does. */
varve_status varve_convert(const varve_conversion *conversion, const varve_workspace *space, void *to,
                           const void *from, varve_error *misfit);

/* varve_convert for a value that may have omissions. It leaves their counterparts in `to` alone. */
varve_status varve_convert_given(const varve_conversion *conversion, const varve_workspace *space, void *to,
                                 const varve_omitted *from, varve_error *misfit);

/* Nulls the references in a place, which a load would otherwise take for entity numbers. */
void varve_place_null_references(const varve_place *place);

/* Whether a conversion to this type writes a constructed value where it lies. For any other it writes a
 * shallow copy, which borrows from the workspace. */
static inline bool varve_converts_in_place(const varve_type *type) {
    return type->desc.construct || type->desc.relocate || type->shape.is_adapted;
}

/* Whether files have a field: it is not marked as unsaved, and nor are all of its own fields. */
bool varve_field_is_saved(const varve_field *field);

/* Converts the initial value of `from` to a value of `type`, as far as it fits, and nulls its references. */
varve_status varve_convert_initial(const varve_workspace *space, const varve_type *type, void *value,
                                   const varve_type *from);

#endif
