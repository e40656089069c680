#include "model/top_words.h"

static const char FUNCTION_WORDS[] =
    " a about after all also an and any are as at be been between both but by can could did do does each for from had"
    " has have he her here his how i if in into is it its may more most no not of on one only or other our over s she"
    " should so some such than that the their them then there these they this those through to together under was we"
    " were what when where which while who will with within would you your ";

static bool is_function_word(const char *spelling)
{
    g_autofree char *delimited = g_strconcat(" ", spelling, " ", nullptr);
    return strstr(FUNCTION_WORDS, delimited);
}

void top_words_add(struct top_words *top, uint32_t word, float weight)
{
    if (weight <= (top->count < top->limit ? 0 : top->items[top->count - 1].weight))
        return;
    const char *spelling = vocabulary_get_spelling(top->vocabulary, word);
    if (is_function_word(spelling))
        return;
    uint32_t index = top->count;
    for (; index > 0 && top->items[index - 1].weight < weight; index--)
        top->items[index] = top->items[index - 1];
    top->items[index] = (struct weighted_word){spelling, weight};
    top->count = MIN(top->count + 1, top->limit);
}
