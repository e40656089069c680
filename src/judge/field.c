/* A target's attribute is the value, or a list that contains it. */
#include "judge/judge.h"

struct field_judge {
    char *field;
    char *value;
};

/* Files contain only text, so 7 and "7" are the same value. */
static char *format_value(const json_t *value)
{
    if (json_is_real(value))
        return g_strdup_printf("%.15g", json_real_value(value));
    return json_is_boolean(value) ? json_to_text(value) : json_scalar_to_text(value);
}

static void *open_field_judge(const json_t *spec, const struct judge_context *context, GError **error)
{
    struct field_judge judge = {g_strdup(json_get_string(spec, "field")),
                                format_value(json_object_get(spec, "equals"))};
    return g_memdup2(&judge, sizeof judge);
}

static void close_field_judge(void *self)
{
    struct field_judge *judge = self;
    g_free(judge->field);
    g_free(judge->value);
    g_free(judge);
}

static bool contains_value(const json_t *attribute, const char *value)
{
    if (json_is_string(attribute))
        return !g_strcmp0(json_string_value(attribute), value);
    for (size_t i = 0; i < json_array_size(attribute); i++)
        if (contains_value(json_array_get(attribute, i), value))
            return true;
    g_autofree char *text = format_value(attribute);
    return text && !g_strcmp0(text, value);
}

static bool decide_label(void *self, node_t node, const struct record *record, struct judge_result *result,
                         GError **error)
{
    const struct field_judge *judge = self;
    result->label = contains_value(attrs_get(record->attrs, judge->field), judge->value) ? LABEL_TARGET : LABEL_OTHER;
    return true;
}

const struct judge_ops judge_field = {
    .name = "field", .open = open_field_judge, .close = close_field_judge, .decide = decide_label};
