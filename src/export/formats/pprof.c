// pprof's profile.proto, gzipped. Samples keep their stacks, and each pair's calls are a stack of
// two. A path of zones is a stack too, whose functions are names. A function is one location, and
// both have its index plus 1 as their id.
#include "export/exporter.h"
#include "export/protobuf.h"

#include <zlib.h>

// clang-format off
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
       PROFILE_STRING, PROFILE_TIME_NS = 9, PROFILE_DURATION_NS };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1 };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE };
// clang-format on

struct writer {
    const struct export_job *job;
    uint8_t *profile;
    uint64_t string_count;
};

// Fields may come in any order, so the string table grows among the others.
static uint64_t add_string(struct writer *writer, const char *text)
{
    protobuf_string(&writer->profile, PROFILE_STRING, text);
    return writer->string_count++;
}

static void add_type(struct writer *writer, struct measure_words words)
{
    AUTO_ARRAY uint8_t *type = NULL;
    protobuf_number(&type, TYPE_NAME, add_string(writer, words.name));
    protobuf_number(&type, TYPE_UNIT, add_string(writer, words.unit));
    protobuf_nested(&writer->profile, PROFILE_SAMPLE_TYPE, type);
}

static void add_mapping(struct writer *writer, const struct profile_module *module, uint64_t id)
{
    AUTO_ARRAY uint8_t *mapping = NULL;
    protobuf_number(&mapping, MAPPING_ID, id);
    protobuf_number(&mapping, MAPPING_FILE, add_string(writer, module->path));
    if (build_id_is_note(&module->id))
        protobuf_number(&mapping, MAPPING_BUILD_ID, add_string(writer, module->id.text));
    protobuf_number(&mapping, MAPPING_HAS_FUNCTIONS, true); // or pprof looks for the binary
    protobuf_nested(&writer->profile, PROFILE_MAPPING, mapping);
}

static void add_function(struct writer *writer, size_t index)
{
    static const struct profile_function zone = {0};
    const struct profile_function *held =
        writer->job->playback ? &zone : &writer->job->profile->functions[index];
    AUTO_FREE char *name = export_plain_text(writer->job->names[index]);
    AUTO_ARRAY uint8_t *function = NULL;
    protobuf_number(&function, FUNCTION_ID, index + 1);
    protobuf_number(&function, FUNCTION_NAME, add_string(writer, name));
    if (held->symbol.name_count)
        protobuf_number(&function, FUNCTION_SYSTEM_NAME, add_string(writer, held->symbol.names[0]));
    if (held->symbol.source)
        protobuf_number(&function, FUNCTION_FILE, add_string(writer, held->symbol.source));
    protobuf_nested(&writer->profile, PROFILE_FUNCTION, function);

    AUTO_ARRAY uint8_t *line = NULL;
    protobuf_number(&line, LINE_FUNCTION, index + 1);
    AUTO_ARRAY uint8_t *location = NULL;
    protobuf_number(&location, LOCATION_ID, index + 1);
    protobuf_number(&location, LOCATION_MAPPING, held->module + 1);
    protobuf_nested(&location, LOCATION_LINE, line);
    protobuf_nested(&writer->profile, PROFILE_LOCATION, location);
}

static void add_stack(struct writer *writer, const uint8_t *locations, const uint8_t *values)
{
    AUTO_ARRAY uint8_t *sample = NULL;
    protobuf_nested(&sample, SAMPLE_LOCATIONS, locations);
    protobuf_nested(&sample, SAMPLE_VALUES, values);
    protobuf_nested(&writer->profile, PROFILE_SAMPLE, sample);
}

static void add_sample(struct writer *writer, const uint8_t *locations, uint64_t calls,
                       struct sampled sampled)
{
    AUTO_ARRAY uint8_t *values = NULL;
    const uint64_t amounts[] = {[MEASURE_CALLS] = calls,
                                [MEASURE_SAMPLES] = sampled.count,
                                [MEASURE_WEIGHT] = sampled.weight};
    EACH (measure, writer->job->measures)
        write_varint(&values, MIN(amounts[*measure], INT64_MAX));
    add_stack(writer, locations, values);
}

static void add_samples(struct writer *writer)
{
    const struct profile *profile = writer->job->profile;
    EACH (pair, writer->job->totals->pairs) {
        AUTO_ARRAY uint8_t *locations = NULL;
        write_varint(&locations, pair->callee + 1);
        write_varint(&locations, pair->caller + 1);
        if (pair->calls)
            add_sample(writer, locations, pair->calls, (struct sampled){0});
    }
    EACH (sample, profile->samples) {
        AUTO_ARRAY uint8_t *locations = NULL;
        for (uint32_t at = sample->frame; at != NO_FRAME; at = profile->frames[at].caller)
            write_varint(&locations, profile->frames[at].function + 1);
        add_sample(writer, locations, 0, (struct sampled){sample->count, sample->weight});
    }
}

// Zones and memory zones are two trees, and a path of one has zeros for the other's types.
static void add_paths(struct writer *writer, const struct name_tree *tree)
{
    const struct playback *playback = writer->job->playback;
    for (uint32_t node = 1; node < arrlenu(tree->nodes); node++) {
        AUTO_ARRAY uint8_t *values = NULL;
        bool has_any = false;
        EACH (measure, writer->job->measures) {
            bool is_here = measure_tree(playback, *measure) == tree;
            uint64_t value = is_here ? measure_node(playback, *measure, node) : 0;
            write_varint(&values, MIN(value, INT64_MAX));
            has_any |= value > 0;
        }
        AUTO_ARRAY uint8_t *locations = NULL;
        for (uint32_t at = node; has_any && at != TREE_ROOT; at = tree->nodes[at].parent)
            write_varint(&locations, tree->nodes[at].name + 1);
        if (has_any)
            add_stack(writer, locations, values);
    }
}

static struct error *gzip(uint8_t *array, uint8_t **out)
{
    enum {
        GZIP_WINDOW = 16 + MAX_WBITS,
        MEMORY_LEVEL = 8,
    };
    z_stream stream = {.next_in = array, .avail_in = (uInt)arrlenu(array)};
    if (arrlenu(array) > INT32_MAX || deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                                                   GZIP_WINDOW, MEMORY_LEVEL, 0) != Z_OK)
        return error_hint(error_new("the profile is too large for pprof"),
                          "export fewer captures at once");
    arrsetlen(*out, deflateBound(&stream, stream.avail_in));
    stream.next_out = *out;
    stream.avail_out = (uInt)arrlenu(*out);
    deflate(&stream, Z_FINISH);
    arrsetlen(*out, stream.total_out);
    deflateEnd(&stream);
    return NULL;
}

static struct error *write_pprof(const struct export_job *job, uint8_t **out)
{
    const struct profile *profile = job->profile;
    struct writer writer = {job};
    add_string(&writer, "");
    EACH (measure, job->measures) // the last type is the one shown
        add_type(&writer, measure_words(profile, *measure));
    protobuf_number(&writer.profile, PROFILE_TIME_NS, profile->start_time * 1000000000);
    protobuf_number(&writer.profile, PROFILE_DURATION_NS, profile->duration_ns);
    if (job->playback)
        add_mapping(&writer, &(struct profile_module){job->playback->processes[0].record->program},
                    1);
    else
        EACH (module, profile->modules)
            add_mapping(&writer, module, (uint64_t)(module - profile->modules) + 1);
    for (size_t i = 0; i < arrlenu(job->names); i++)
        add_function(&writer, i);
    if (job->playback) {
        add_paths(&writer, &job->playback->zone_tree);
        add_paths(&writer, &job->playback->memory_tree);
    } else {
        add_samples(&writer);
    }
    AUTO_ARRAY uint8_t *plain = writer.profile;
    return gzip(plain, out);
}

const struct exporter exporter_pprof = {
    .name = "pprof",
    .synonyms = (const char *[]){"pb.gz", "profile.proto", NULL},
    .reader = "go tool pprof -http=: ",
    .is_binary = true,
    .takes_zones = true,
    .write = write_pprof,
};
