// A courtyard at dusk, drawn as a game with deferred lighting would. Each frame is one submit.
//
//   build/gpu/scene [--size 640x360] [--frames 3] [--msaa] [--subpasses] [--ppm FILE]
//   huddle record --mode gpu --submit 2 -- build/gpu/scene
//
// kit/kit.h has more options: --dynamic, --suspended, --secondaries, and --cuts for frames that are
// cut off after each draw. It prints a hash of each frame, and --ppm saves the last one.
//
// The draw under the label "Haze x100" has 100 times the shader work of that under "Haze x1".
#include "kit/kit.h"

#include <math.h>

enum {
    SPARKS = 512,
    GLYPHS = 64,
    COLUMNS = 12,
    SKY = 0, // values in the stencil buffer
    STONE = 1,
    METAL = 2,
};

// --- Meshes

struct vertex {
    float position[3], normal[3];
};
struct mesh {
    uint32_t first, count;
};
static struct vertex vertices[4096];
static uint16_t indices[16384];
static uint32_t vertex_count, index_count;
static struct mesh sphere, ring, column, slab;

// A point of an outline: its distance from the axis, its height, and the angle of its normal.
struct outline {
    float radius, y, angle;
};

static struct mesh turn(const struct outline *outline, uint32_t points, uint32_t sides)
{
    struct mesh mesh = {index_count};
    for (uint32_t i = 0; i < points; i++) {
        struct outline at = outline[i];
        for (uint32_t side = 0; side <= sides; side++) {
            float around = 2 * (float)M_PI * (float)side / (float)sides;
            float x = cosf(around), z = sinf(around), out = cosf(at.angle);
            uint32_t here = vertex_count++, above = here + sides + 1;
            vertices[here] = (struct vertex){{at.radius * x, at.y, at.radius * z},
                                             {out * x, sinf(at.angle), out * z}};
            const uint32_t corners[] = {here, above, here + 1, here + 1, above, above + 1};
            for (size_t j = 0; j < COUNT(corners) && i + 1 < points && side < sides; j++)
                indices[index_count++] = corners[j];
        }
    }
    mesh.count = index_count - mesh.first;
    return mesh;
}

static struct mesh turn_arc(float centre, float radius, float half_turns)
{
    struct outline arc[17];
    for (int i = 0; i < 17; i++) {
        float angle = (float)M_PI * (half_turns * (float)i / 16 - 0.5F);
        arc[i] = (struct outline){centre + radius * cosf(angle), radius * sinf(angle), angle};
    }
    return turn(arc, COUNT(arc), 32);
}

static void make_meshes(void)
{
    const float up = (float)M_PI_2;
    const struct outline disc[] = {{1, -0.05F}, {1, 0}, {1, 0, up}, {0, 0, up}};
    const struct outline shaft[] = {{0.4F, 0},         {0.4F, 0.2F},       {0.4F, 0.2F, up},
                                    {0.26F, 0.2F, up}, {0.26F, 0.2F},      {0.21F, 2.4F},
                                    {0.21F, 2.4F, -1}, {0.38F, 2.6F, -1},  {0.38F, 2.6F},
                                    {0.38F, 2.75F},    {0.38F, 2.75F, up}, {0, 2.75F, up}};
    slab = turn(disc, COUNT(disc), 48);
    column = turn(shaft, COUNT(shaft), 16);
    sphere = turn_arc(0, 1, 1);
    ring = turn_arc(1, 0.07F, 2);
}

// --- Resources

static struct buffer mesh_vertices, mesh_indices, world, sparks, glyphs, screen;
static struct image shadow = {"Shadow map", VK_FORMAT_D16_UNORM};
static struct image albedo = {"Albedo", VK_FORMAT_R8G8B8A8_SRGB};
static struct image normal = {"Normal", VK_FORMAT_A2B10G10R10_UNORM_PACK32};
static struct image position = {"Position", VK_FORMAT_R16G16B16A16_SFLOAT};
static struct image light = {"Light", VK_FORMAT_R16G16B16A16_SFLOAT};
static struct image depth = {"Depth and stencil", VK_FORMAT_D32_SFLOAT_S8_UINT};
static struct image final = {"Screen", VK_FORMAT_R8G8B8A8_UNORM};
static struct image font = {"Font", VK_FORMAT_R8_UNORM, .width = 3 * GLYPHS, .height = 5};

static void make_font(void)
{
    // From the blank on. Each octal digit is a row of three pixels.
    static const uint16_t shapes[GLYPHS] = {['0' - ' '] = 075557,
                                            026227,
                                            071747,
                                            071317,
                                            055711,
                                            074717,
                                            074757,
                                            071122,
                                            075757,
                                            075717,
                                            ['A' - ' '] = 025755,
                                            065656,
                                            034443,
                                            065556,
                                            074647,
                                            074644,
                                            034553,
                                            055755,
                                            072227,
                                            011152,
                                            055655,
                                            044447,
                                            057755,
                                            065555,
                                            025552,
                                            065644,
                                            025563,
                                            065655,
                                            034216,
                                            072222,
                                            055557,
                                            055552,
                                            055775,
                                            055255,
                                            055222,
                                            071247};
    uint8_t texels[5][3 * GLYPHS];
    for (int y = 0; y < 5; y++)
        for (int x = 0; x < 3 * GLYPHS; x++)
            texels[y][x] = shapes[x / 3] >> (14 - 3 * y - x % 3) & 1 ? 255 : 0;
    glyphs = make_buffer("Glyphs", VK_BUFFER_USAGE_TRANSFER_SRC_BIT, texels, sizeof texels);
    font.usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    make_image(&font);
}

static void make_buffers(void)
{
    make_meshes();
    mesh_vertices =
        make_buffer("Mesh vertices", VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, vertices, sizeof vertices);
    mesh_indices =
        make_buffer("Mesh indices", VK_BUFFER_USAGE_INDEX_BUFFER_BIT, indices, sizeof indices);
    world =
        make_buffer("World", VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
                    NULL, 4 * sizeof(float));
    sparks =
        make_buffer("Sparks", VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, NULL, sizeof(float[SPARKS][4]));
    carries_over(&sparks);
    screen =
        make_buffer("Screenshot", VK_BUFFER_USAGE_TRANSFER_DST_BIT, NULL, 4UL * width * height);
}

// --- Passes and pipelines

static struct pass shadow_pass = {"Shadows"}, geometry_pass = {"G-buffer"};
static struct pass light_pass = {"Lighting"}, screen_pass = {"Screen"};
static struct bindings of_world, of_light, of_screen;
static struct pipeline simulate, casters, solid, sky, sun, lamp, haze, embers, tone_map, text;
static bool has_subpasses;

// A colour target that is cleared and later read, by way of a multisampled twin under --msaa.
static struct attachment color_target(struct image *image, VkImageUsageFlags read_as)
{
    static struct image twins[4];
    static size_t twin_count;
    struct attachment attachment = {image, .load = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                    .after = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
    image->usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    if (has_option("--msaa")) {
        attachment.resolved = image;
        attachment.image = &twins[twin_count++];
        attachment.is_discarded = true;
        *attachment.image = *image;
        attachment.image->samples = 4;
        attachment.image->usage |= VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT;
        make_image(attachment.image);
    }
    image->usage |= read_as;
    make_image(image);
    return attachment;
}

static void make_passes(void)
{
    shadow.width = shadow.height = height * 2;
    depth.samples = has_option("--msaa") ? 4 : 1;
    depth.usage = VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
    shadow.usage = depth.usage | VK_IMAGE_USAGE_SAMPLED_BIT;
    final.usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
    make_image(&shadow);
    make_image(&depth);
    make_image(&final);

    const VkClearValue far = {.depthStencil = {1, SKY}};
    shadow_pass.attachments[0] =
        (struct attachment){&shadow, .load = VK_ATTACHMENT_LOAD_OP_CLEAR, .clear = far,
                            .after = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
    screen_pass.attachments[0] = (struct attachment){&final, .load = VK_ATTACHMENT_LOAD_OP_CLEAR};
    make_pass(&shadow_pass);
    make_pass(&screen_pass);

    VkImageUsageFlags read_as =
        has_subpasses ? VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT : VK_IMAGE_USAGE_SAMPLED_BIT;
    struct attachment *next = geometry_pass.attachments;
    *next++ = color_target(&albedo, read_as);
    *next++ = color_target(&normal, read_as);
    *next++ = color_target(&position, read_as);
    struct attachment lit = color_target(&light, VK_IMAGE_USAGE_SAMPLED_BIT);
    if (has_subpasses) {
        *next++ = lit;
        geometry_pass.subpasses[0] = (struct subpass){.targets = 0x17};
        geometry_pass.subpasses[1] = (struct subpass){.targets = 0x18, .inputs = 0x7};
    } else {
        light_pass.attachments[0] = lit;
        light_pass.attachments[1] = (struct attachment){&depth, .is_discarded = true};
        make_pass(&light_pass);
    }
    *next = (struct attachment){&depth, .load = VK_ATTACHMENT_LOAD_OP_CLEAR, .clear = far,
                                .is_discarded = has_subpasses};
    make_pass(&geometry_pass);
}

static void make_sets(void)
{
    const VkDescriptorType texture = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    const VkDescriptorType surface = has_subpasses ? VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT : texture;
    const struct binding all[] = {
        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, &world},
        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, &sparks},
        {texture, .image = &shadow},
        {surface, .image = &albedo},
        {surface, .image = &normal},
        {surface, .image = &position},
    };
    const struct binding last[] = {{texture, .image = &light}, {texture, .image = &font}};
    of_world = make_bindings("World set", all, 2);
    of_light = make_bindings("Lighting set", all, COUNT(all));
    of_screen = make_bindings("Screen set", last, COUNT(last));
}

static void make_pipelines(void)
{
    simulate = (struct pipeline){"Simulate", .compute = "sparks.comp", &of_world};
    casters = (struct pipeline){"Shadow casters", "caster.vert",    .bindings = &of_world,
                                &shadow_pass,     .has_mesh = true, .writes_depth = true};
    solid = (struct pipeline){
        "Solid",        "solid.vert",     "solid.frag",         .bindings = &of_world,
        &geometry_pass, .has_mesh = true, .writes_depth = true, .writes_stencil = true};
    const char *lighting = has_subpasses ? "light_of_inputs.frag" : "light_of_textures.frag";
    sky = (struct pipeline){"Sky", "screen.vert", "sky.frag", .stencil_test = VK_COMPARE_OP_EQUAL};
    sun =
        (struct pipeline){"Sun", "screen.vert", lighting, .stencil_test = VK_COMPARE_OP_NOT_EQUAL};
    lamp = (struct pipeline){"Lamp", "screen.vert", lighting,
                             .stencil_test = VK_COMPARE_OP_NOT_EQUAL, .blend = ADDED};
    haze = (struct pipeline){"Haze", "screen.vert", "haze.frag", .blend = ADDED};
    embers = (struct pipeline){"Sparks", "sparks.vert", "sparks.frag", .tests_depth = true,
                               .blend = ADDED};
    struct pipeline *lit[] = {&sky, &sun, &lamp, &haze, &embers};
    for (size_t i = 0; i < COUNT(lit); i++) {
        lit[i]->bindings = &of_light;
        lit[i]->pass = has_subpasses ? &geometry_pass : &light_pass;
        lit[i]->subpass = has_subpasses;
        make_pipeline(lit[i]);
    }
    tone_map = (struct pipeline){"Tone map", "screen.vert", "tone_map.frag", .bindings = &of_screen,
                                 &screen_pass};
    text = (struct pipeline){"Text",       "text.vert",  "text.frag", .bindings = &of_screen,
                             &screen_pass, .blend = OVER};
    struct pipeline *others[] = {&simulate, &casters, &solid, &tone_map, &text};
    for (size_t i = 0; i < COUNT(others); i++)
        make_pipeline(others[i]);
}

// --- The frame

struct placement {
    float position[3], scale, color[3], gloss, tilt, circle, instances, has_tiles;
};
static const struct thing {
    const char *name;
    const struct mesh *mesh;
    uint32_t material;
    struct placement at;
} things[] = {
    {"Floor", &slab, STONE, {{0, 0, 0}, 7, {0.5F, 0.46F, 0.42F}, 0.3F, 0, 0, 1, 1}},
    {"Dais", &slab, STONE, {{0, 0.1F, 0}, 2, {0.7F, 0.66F, 0.6F}, 0.2F, 0, 0, 1}},
    {"Columns", &column, STONE, {{0, 0, 0}, 1, {0.8F, 0.74F, 0.66F}, 0.1F, 0, 5.6F, COLUMNS}},
    {"Globe", &sphere, METAL, {{0, 1.6F, 0}, 0.75F, {0.1F, 0.35F, 0.8F}, 0.9F, 0, 0, 1}},
    {"Inner ring", &ring, METAL, {{0, 1.6F, 0}, 1.1F, {1, 0.65F, 0.2F}, 1, 0.6F, 0, 1}},
    {"Outer ring", &ring, METAL, {{0, 1.6F, 0}, 1.4F, {1, 0.65F, 0.2F}, 1, -0.45F, 0, 1}},
    {"Marbles", &sphere, METAL, {{0, 0.32F, 0}, 0.32F, {0.85F, 0.15F, 0.1F}, 0.8F, 0, 3, 7}},
};

static void draw(uint32_t vertices_in_it, uint32_t instances)
{
    if (may_draw())
        vkCmdDraw(cmd, vertices_in_it, instances, 0, 0);
}

// As in many engines, each thing binds its buffers again although they are the same.
static void draw_thing(const struct thing *thing)
{
    vkCmdBindVertexBuffers(cmd, 0, 1, &mesh_vertices.handle, &(VkDeviceSize){0});
    vkCmdBindIndexBuffer(cmd, mesh_indices.handle, 0, VK_INDEX_TYPE_UINT16);
    push(&of_world, &thing->at, sizeof thing->at);
    if (may_draw())
        vkCmdDrawIndexed(cmd, thing->mesh->count, (uint32_t)thing->at.instances, thing->mesh->first,
                         0, 0);
}

static void prepare(uint32_t frame)
{
    begin_label("Upload");
    float constants[] = {(float)frame / 30, (float)width / (float)height};
    vkCmdUpdateBuffer(cmd, world.handle, 0, sizeof constants, constants);
    use_as(&font, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    VkBufferImageCopy all = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = 1},
                             .imageExtent = {font.width, font.height, 1}};
    vkCmdCopyBufferToImage(cmd, glyphs.handle, font.handle, font.layout, 1, &all);
    use_as(&font, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
    barrier();
    end_label();

    begin_label("Simulate");
    use_pipeline(&simulate);
    vkCmdDispatch(cmd, SPARKS / 64, 1, 1);
    barrier();
    end_label();
}

static void draw_shadows(void)
{
    begin_label("Shadows");
    begin_pass(&shadow_pass);
    use_pipeline(&casters);
    for (size_t i = 2; i < COUNT(things); i++)
        draw_thing(&things[i]);
    end_pass();
    end_label();
}

static void draw_material(const char *name, uint32_t material)
{
    begin_label(name);
    use_pipeline(&solid);
    for (const struct thing *thing = things; thing < things + COUNT(things); thing++) {
        if (thing->material != material)
            continue;
        begin_label(thing->name);
        vkCmdSetStencilReference(cmd, VK_STENCIL_FACE_FRONT_AND_BACK, material);
        draw_thing(thing);
        end_label();
    }
    end_label();
}

static void draw_lights(void)
{
    // A direction or a place, and a colour.
    static const float lights[][8] = {{0, 0, 0, 0, 2.2F, 1.3F, 0.75F},
                                      {-2.6F, 0.9F, 2.4F, 1, 0.3F, 2.2F, 4},
                                      {2.9F, 0.9F, 1.6F, 1, 4, 0.6F, 1.8F},
                                      {0, 0.45F, 0.6F, 1, 2.5F, 1.2F, 0.3F}};
    begin_label("Sky");
    use_pipeline(&sky);
    vkCmdSetStencilReference(cmd, VK_STENCIL_FACE_FRONT_AND_BACK, SKY);
    draw(3, 1);
    end_label();
    begin_label("Lights");
    for (size_t i = 0; i < COUNT(lights); i++) {
        use_pipeline(i ? &lamp : &sun);
        push(&of_light, lights[i], sizeof lights[i]);
        draw(3, 1);
    }
    end_label();
}

static void draw_haze(const char *name, int32_t steps)
{
    begin_label(name);
    use_pipeline(&haze);
    push(&of_light, &steps, sizeof steps);
    draw(3, 1);
    end_label();
}

static void draw_world(void)
{
    begin_label(has_subpasses ? "G-buffer and lighting" : "G-buffer");
    begin_pass(&geometry_pass);
    draw_material("Stone", STONE);
    break_pass();
    draw_material("Metal", METAL);
    if (has_subpasses) {
        next_subpass();
    } else {
        end_pass();
        end_label();
        begin_label("Lighting");
        begin_pass(&light_pass);
    }
    draw_lights();
    break_pass();
    draw_haze("Haze x1", 1);
    draw_haze("Haze x100", 100);
    break_pass();
    begin_label("Sparks");
    use_pipeline(&embers);
    draw(6, SPARKS);
    end_label();
    end_pass();
    end_label();
}

static void draw_text(float y, float size, const char *words)
{
    struct {
        float corner[2], cell[2];
        char letters[48];
    } line = {{-0.95F, y}, {size * 0.6F * (float)height / (float)width, size}};
    snprintf(line.letters, sizeof line.letters, "%s", words);
    push(&of_screen, &line, sizeof line);
    draw(6, strlen(line.letters));
}

static void draw_screen(uint32_t frame)
{
    begin_label("Screen");
    begin_pass(&screen_pass);
    use_pipeline(&tone_map);
    draw(3, 1);
    begin_label("Text");
    use_pipeline(&text);
    draw_text(-0.92F, 1 / 9.F, "THE ORRERY");
    char status[32];
    snprintf(status, sizeof status, "FRAME %u", frame);
    draw_text(0.86F, 1 / 18.F, status);
    end_label();
    end_pass();
    insert_label("Screenshot");
    read_back(&final, (VkImageSubresourceLayers){VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = 1},
              &screen);
    end_label();
}

static void record(uint32_t frame)
{
    begin_label("Scene");
    prepare(frame);
    draw_shadows();
    draw_world();
    draw_screen(frame);
    end_label();
}

static void report(uint32_t frame)
{
    printf("frame %u: screen %016lx, sparks %016lx\n", frame, hash_of(&screen), hash_of(&sparks));
}

static void save_screen(const char *path)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        die("cannot write %s", path);
    fprintf(file, "P6 %u %u 255\n", width, height);
    for (size_t i = 0; i < screen.size; i += 4)
        fwrite((const char *)screen.bytes + i, 3, 1, file);
    fclose(file);
}

int main(int argc, char **argv)
{
    read_options(argc, argv, 640, 360);
    has_subpasses = has_option("--subpasses");
    open_device((struct needs){0});
    make_buffers();
    make_font();
    make_passes();
    make_sets();
    make_pipelines();
    run_frames(record, report);
    if (has_option("--ppm"))
        save_screen(option_text("--ppm", ""));
    close_device();
}
