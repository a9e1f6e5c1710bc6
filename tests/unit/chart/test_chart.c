#include "base/array.h"
#include "chart/chart.h"
#include "chart/ruler.h"
#include "scratch.h"

#include <cairo.h>
#include <sys/stat.h>

static const uint32_t FIRST_COLOUR = 0x0b5cad;

/* The box around the pixels of the first series' colour, above the legend. */
struct box {
    int left, top, right, bottom, top_x;
};

static struct box drawn(const struct chart *chart)
{
    struct error error;
    assert_true(chart_write(chart, "chart.png", &error));
    cairo_surface_t *image = cairo_image_surface_create_from_png("chart.png");
    assert_int_equal(cairo_surface_status(image), CAIRO_STATUS_SUCCESS);
    const uint32_t *pixels = (const void *)cairo_image_surface_get_data(image);
    int width = cairo_image_surface_get_width(image);
    struct box box = {.left = width, .top = -1};
    for (int y = 0; y < 600; y++) {
        for (int x = 0; x < width; x++) {
            if ((pixels[y * width + x] & 0xffffff) != FIRST_COLOUR)
                continue;
            if (box.top < 0)
                box = (struct box){x, y, x, y, x};
            box.left = x < box.left ? x : box.left;
            box.right = x > box.right ? x : box.right;
            box.bottom = y;
        }
    }
    cairo_surface_destroy(image);
    return box;
}

TEST(test_one_spike_among_many_points_is_drawn_where_it_belongs)
{
    static struct chart_point points[200001];
    static const size_t COUNTS[] = {21, COUNT_OF(points)};
    for (size_t i = 0; i < 2 * COUNT_OF(COUNTS); i++) {
        size_t count = COUNTS[i / 2];
        for (size_t j = 0; j < count; j++)
            points[j] = (struct chart_point){(double)j, j == count / 4 ? 9 : 1};
        struct chart_series series = {"a", points, count, i % 2 ? CHART_DOTS : CHART_LINE};
        struct box box = drawn(&(struct chart){.series = &series, .series_count = 1});
        assert_in_range(box.bottom - box.top, 400, 500);
        assert_near((double)(box.top_x - box.left) / (box.right - box.left), 0.25, 0.005);
    }
}

TEST(test_a_logarithmic_axis_gives_each_factor_the_same_length)
{
    struct chart_point points[] = {{1, 1}, {10, 5}, {1000, 1}, {0, 100}, {NAN, 100}};
    struct chart_series series = {NULL, points, COUNT_OF(points), CHART_DOTS};
    struct box box =
        drawn(&(struct chart){.x.scale = CHART_LOG, .series = &series, .series_count = 1});
    assert_near((double)(box.top_x - box.left) / (box.right - box.left), 1.0 / 3, 0.005);
}

TEST(test_an_svg_of_many_points_stays_small)
{
    static struct chart_point points[200000];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(points); i++)
        points[i] = (struct chart_point){(double)i, random_between(&seed, 0, 1)};
    struct chart_series series = {"</svg>\xff", points, COUNT_OF(points), CHART_DOTS};
    struct error error;
    assert_true(
        chart_write(&(struct chart){.series = &series, .series_count = 1}, "a.SVG", &error));
    struct stat status;
    assert_int_equal(stat("a.SVG", &status), 0);
    assert_in_range(status.st_size, 10000, 400000);
}

TEST(test_any_range_has_ticks_with_distinct_labels_and_holds_its_ends)
{
    uint64_t seed = 7;
    for (int i = 0; i < 20000; i++) {
        struct chart_axis axis = {.scale = (enum chart_scale)(i % 3), .from_zero = i % 5 == 0};
        double least = pow(10, random_between(&seed, -30, 30));
        double most = least * (1 + (i % 7 ? pow(10, random_between(&seed, -17, 20)) : 0));
        if (axis.scale == CHART_LINEAR && i % 2)
            least = -least;
        struct ruler ruler = ruler_fit(&axis, least, most);
        ruler_stretch(&ruler, 0, 400);
        assert_true(ruler_pixel(&ruler, least) > 5 && ruler_pixel(&ruler, most) < 395);
        assert_in_range(ruler.tick_count, 2, 13);
        for (size_t j = 1; j < ruler.tick_count; j++)
            assert_string_not_equal(ruler.ticks[j - 1].label, ruler.ticks[j].label);
    }
}

TEST(test_labels_are_round_numbers_in_the_unit_of_their_size)
{
    struct ruler linear = ruler_fit(&(struct chart_axis){0}, 0, 3e6);
    assert_string_equal(linear.ticks[0].label, "0");
    assert_string_equal(linear.ticks[3].label, "1.5 M");
    struct ruler bytes = ruler_fit(&(struct chart_axis){.scale = CHART_LOG_BYTES}, 4096, 1 << 30);
    assert_string_equal(bytes.ticks[0].label, "4 KiB");
    assert_string_equal(bytes.ticks[bytes.tick_count - 1].label, "1 GiB");
}

TEST(test_an_empty_chart_with_endless_names_is_drawn)
{
    static char name[5000];
    memset(name, 'W', sizeof name - 1);
    struct chart_series series[50];
    for (size_t i = 0; i < COUNT_OF(series); i++)
        series[i] = (struct chart_series){.name = name + 90 * i};
    struct chart chart = {name, name, {name}, {name}, series, COUNT_OF(series)};
    assert_int_equal(drawn(&chart).top, -1);
}

TEST(test_a_path_that_cannot_be_written_is_named)
{
    struct error error;
    assert_false(chart_write(&(struct chart){0}, "a.gif", &error));
    assert_says(error, "a.gif: its name must end in .png or .svg");
    assert_false(chart_write(&(struct chart){0}, "none/a.png", &error));
    assert_says(error, "none/a.png: No such file");
    assert_int_equal(symlink("/dev/full", "full.svg"), 0);
    assert_false(chart_write(&(struct chart){0}, "full.svg", &error));
    assert_says(error, "full.svg: No space left");
}

/* fontconfig keeps its configuration to the end, in pointers that a leak check cannot follow. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libfontconfig";
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_one_spike_among_many_points_is_drawn_where_it_belongs),
        scratch_test(test_a_logarithmic_axis_gives_each_factor_the_same_length),
        scratch_test(test_an_svg_of_many_points_stays_small),
        cmocka_unit_test(test_any_range_has_ticks_with_distinct_labels_and_holds_its_ends),
        cmocka_unit_test(test_labels_are_round_numbers_in_the_unit_of_their_size),
        scratch_test(test_an_empty_chart_with_endless_names_is_drawn),
        scratch_test(test_a_path_that_cannot_be_written_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
