#include "graph/generate_text.h"

/* Every noun reads well after "the" and before a singular verb; the common ones come first. */
static const struct {
    const char *name, *nouns;
} topics[TOPIC_COUNT] = {
    {"computing", "compiler algorithm processor database cache network scheduler kernel protocol memory parser server "
                  "query thread router encryption bandwidth debugger interpreter register firewall checksum"},
    {"medicine", "vaccine patient infection antibody tumor insulin diagnosis therapy dose symptom clinic surgery "
                 "virus artery fever biopsy placebo kidney transplant anesthetic inflammation pulse"},
    {"economics", "market price inflation wage tariff currency budget tax credit auction bank debt pension monopoly "
                  "subsidy recession mortgage dividend export investor bond insurance"},
    {"climate", "rainfall glacier drought monsoon carbon atmosphere storm temperature aerosol permafrost humidity "
                "cloud emission heatwave ozone flood snowpack cyclone methane wind frost forecast"},
    {"genetics", "gene genome mutation chromosome protein enzyme allele cell sequence ribosome embryo promoter "
                 "inheritance plasmid phenotype clone codon transcript nucleus lineage telomere hybrid"},
    {"astronomy", "galaxy telescope planet orbit star comet nebula supernova asteroid pulsar quasar eclipse redshift "
                  "spectrum moon gravity meteor constellation observatory parallax corona cluster"},
    {"agriculture", "soil harvest wheat irrigation fertilizer orchard pasture seed cattle pesticide barley tractor "
                    "compost vineyard maize greenhouse fungus dairy tillage silage rice farm"},
    {"music", "melody rhythm orchestra harmony violin choir tempo symphony piano opera chord sonata timbre flute "
              "ballad concert drum fugue cello lullaby octave score"},
    {"oceans", "reef coral tide plankton whale estuary seabed salinity kelp lagoon fishery dolphin current trench "
               "mangrove shark sponge algae seagrass wave atoll octopus"},
    {"archaeology", "pottery excavation tomb settlement temple inscription bronze burial artifact mosaic fortress "
                    "flint coin pyramid aqueduct shrine papyrus hearth amphora rampart statue dynasty"},
    {"linguistics", "grammar dialect vowel syntax verb accent lexicon syllable pronoun translation consonant idiom "
                    "suffix alphabet phoneme clause metaphor intonation creole tense corpus speech"},
    {"volcanoes", "volcano lava magma eruption crater ash basalt caldera earthquake vent geyser mantle pumice fault "
                  "tremor plume sulfur obsidian fissure crust lahar dome"},
};

static const char shared_nouns[] =
    "model structure growth pattern sample method rate system signal process distribution response scale cycle "
    "balance boundary history design threshold survey record trend source density risk quality layer surface "
    "network cluster current spectrum memory cell wave forecast sequence score energy pressure flow cost region "
    "season population decline origin stability variation age size shape error limit volume speed shift";
static const char adjectives[] =
    "early local stable rapid weak large hidden typical seasonal unusual average modern gradual regional simple "
    "strong distant ancient small persistent irregular dense young complex central narrow rare common slow uneven";
static const char verbs[] = "shapes predicts limits follows explains alters reflects drives resembles delays "
                            "strengthens masks precedes tracks reduces sustains disturbs reveals outlasts affects";
static const char syllables[] = "al bar cor dun el fen gal hol is kar lin mor nor ol pen quar ros sel tor ul ven wes";
static const char endings[] = "by ford ia mouth ton wick ora dale holm stad";

/* N is a noun, A an adjective, V a verb and P a place. */
static const char *const titles[] = {
    "The %N and the %A %N",    "How the %N %V the %N",         "On the %A %N of the %N",  "Measuring the %N near %P",
    "Why the %A %N %V the %N", "From the %N to the %N",        "A new look at the %A %N", "The %N, the %N and the %N",
    "The %A %N of %P",         "Revisiting the %N and its %N",
};
static const char *const sentences[] = {
    " We show that the %A %N %V the %N.",
    " The %N is compared with the %N and the %A %N.",
    " Data from %P suggest that the %N %V the %N.",
    " Little is known about the %N of the %A %N.",
    " In most cases the %N %V both the %N and the %N.",
    " Our results link the %A %N to the %N.",
    " Unlike the %N, the %N remains %A.",
    " This work describes the %N and its effect on the %N.",
    " Each %N was observed together with its %N at %P.",
    " Whether the %N also %V the %A %N is still open.",
};

struct word_list {
    char **words;
    uint32_t count;
};

enum { SHARED = TOPIC_COUNT, ADJECTIVES, VERBS, SYLLABLES, ENDINGS, LIST_COUNT };

struct text_generator {
    struct word_list lists[LIST_COUNT];
};

struct text_generator *text_generator_new(void)
{
    const char *const others[] = {shared_nouns, adjectives, verbs, syllables, endings};
    struct text_generator *text_generator = g_new(struct text_generator, 1);
    for (int i = 0; i < LIST_COUNT; i++) {
        text_generator->lists[i].words =
            g_strsplit(i < TOPIC_COUNT ? topics[i].nouns : others[i - TOPIC_COUNT], " ", -1);
        text_generator->lists[i].count = g_strv_length(text_generator->lists[i].words);
    }
    return text_generator;
}

void text_generator_free(struct text_generator *text_generator)
{
    for (int i = 0; i < LIST_COUNT; i++)
        g_strfreev(text_generator->lists[i].words);
    g_free(text_generator);
}

const char *text_generator_get_topic_name(uint32_t topic)
{
    return topics[topic].name;
}

struct writer {
    const struct text_generator *text_generator;
    struct rng *rng;
    uint32_t topic, side_topic;
    double topic_share; /* the share of nouns from its own topic */
    GString *text;
};

static void write_word(struct writer *writer, uint32_t list)
{
    const struct word_list *source = &writer->text_generator->lists[list];
    double quantile = rng_draw_uniform(writer->rng);
    quantile *= (1 + quantile) / 2;
    g_string_append(writer->text, source->words[(uint32_t)(quantile * source->count)]);
}

static void write_place_name(struct writer *writer)
{
    size_t start = writer->text->len;
    for (uint32_t remaining = 1 + rng_draw_below(writer->rng, 3); remaining > 0; remaining--)
        write_word(writer, SYLLABLES);
    write_word(writer, ENDINGS);
    writer->text->str[start] = g_ascii_toupper(writer->text->str[start]);
}

static void write_noun(struct writer *writer)
{
    double draw = rng_draw_uniform(writer->rng);
    write_word(writer, draw < writer->topic_share         ? writer->topic
                       : draw < writer->topic_share + 0.2 ? writer->side_topic
                                                          : SHARED);
}

/* Returns the number of spaces written. */
static uint32_t fill_template(struct writer *writer, const char *pattern)
{
    uint32_t space_count = 0;
    for (const char *position = pattern; *position; position++) {
        space_count += *position == ' ';
        if (*position != '%')
            g_string_append_c(writer->text, *position);
        else if (*++position == 'N')
            write_noun(writer);
        else if (*position == 'P')
            write_place_name(writer);
        else
            write_word(writer, *position == 'A' ? ADJECTIVES : VERBS);
    }
    return space_count;
}

size_t text_generator_write(const struct text_generator *text_generator, struct rng *rng, uint32_t topic,
                            uint32_t word_count, GString *text)
{
    struct writer writer = {text_generator, rng, topic, rng_draw_below(rng, TOPIC_COUNT),
                            .text = g_string_truncate(text, 0)};
    writer.topic_share = 0.1 + 0.6 * rng_draw_uniform(rng);
    uint32_t written_count = 1 + fill_template(&writer, titles[rng_draw_below(rng, G_N_ELEMENTS(titles))]);
    size_t title_length = text->len;
    g_string_append_c(text, '.');

    const uint32_t half_sentence_words = 5;
    while (written_count + half_sentence_words <= word_count)
        written_count += fill_template(&writer, sentences[rng_draw_below(rng, G_N_ELEMENTS(sentences))]);
    return title_length;
}
