/*
 * Doubles the size of raw yuv420p video with libupres, from standard input to standard output.
 *
 *     cc upscale.c $(pkg-config --cflags --libs upres) -o upscale
 *     ffmpeg -i in.mp4 -s 640x360 -pix_fmt yuv420p -f rawvideo - | ./upscale 640 360 cuda >out.yuv
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <upres.h>

typedef struct Picture {
    UpresFormat format;
    UpresFrame frame;
    size_t bytes; /* of the three planes, which follow each other from frame.data[0] */
} Picture;

static void print_message(void *opaque, UpresLogLevel level, const char *message)
{
    (void)opaque;
    if (level <= UPRES_LOG_WARNING)
        fprintf(stderr, "upscale: %s\n", message);
}

static int fail(const char *message)
{
    print_message(NULL, UPRES_LOG_ERROR, message);
    return EXIT_FAILURE;
}

/* Returns 0 if memory ran out. */
static int allocate_picture(Picture *picture, int width, int height)
{
    const int chroma_width = (width + 1) / 2;
    const size_t luma_bytes = (size_t)width * height;
    const size_t chroma_bytes = (size_t)chroma_width * ((height + 1) / 2);

    upres_format_init(&picture->format, sizeof(picture->format));
    picture->format.width = width;
    picture->format.height = height;

    picture->bytes = luma_bytes + 2 * chroma_bytes;
    char *samples = malloc(picture->bytes);
    if (!samples)
        return 0;
    upres_frame_init(&picture->frame, sizeof(picture->frame));
    picture->frame.data[0] = samples;
    picture->frame.data[1] = samples + luma_bytes;
    picture->frame.data[2] = samples + luma_bytes + chroma_bytes;
    picture->frame.pitch[0] = width;
    picture->frame.pitch[1] = picture->frame.pitch[2] = chroma_width;
    return 1;
}

/* The same loop serves the temporal filters, whose results come a few frames late. */
static int filter_stream(UpresFilter *filter, const Picture *input, Picture *output)
{
    size_t bytes_read;
    do {
        bytes_read = fread(input->frame.data[0], 1, input->bytes, stdin);
        if ((bytes_read == input->bytes ? upres_push(filter, &input->frame) : upres_flush(filter)) !=
            UPRES_OK)
            return EXIT_FAILURE;
        while (upres_ready(filter)) {
            if (upres_pull(filter, &output->frame) != UPRES_OK)
                return EXIT_FAILURE;
            if (fwrite(output->frame.data[0], output->bytes, 1, stdout) != 1 || fflush(stdout))
                return fail("cannot write the output");
        }
    } while (bytes_read == input->bytes);

    if (bytes_read || ferror(stdin))
        return fail("the input ends inside a frame; check WIDTH and HEIGHT");
    return upres_wait(filter) == UPRES_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int upscale(UpresBackend backend, const Picture *input, Picture *output)
{
    UpresDevice device;
    upres_device_init(&device, sizeof(device));
    device.backend = backend;
    device.log = print_message; /* the library explains each of its errors here */

    UpresConfig config;
    upres_config_init(&config, sizeof(config));
    config.kind = UPRES_LUTSR;
    config.source = UPRES_SOURCE_AUTO; /* UPRES_SOURCE_CLEAN suits video that was never compressed */
    config.input = &input->format;
    config.output = &output->format;

    UpresFilter *filter;
    if (upres_create(&device, &config, &filter) != UPRES_OK)
        return EXIT_FAILURE;
    const int status = filter_stream(filter, input, output);
    upres_destroy(filter);
    return status;
}

/* Returns 0 if the text is not a size that the library takes. */
static int parse_side(const char *text)
{
    char *end;
    const long side = strtol(text, &end, 10);
    return *end || side < 1 || side > UPRES_MAX_INPUT_SIDE ? 0 : (int)side;
}

int main(int argc, char **argv)
{
    const int on_gpu = argc == 4 && !strcmp(argv[3], "cuda");
    const int width = argc == 3 || on_gpu ? parse_side(argv[1]) : 0;
    const int height = width ? parse_side(argv[2]) : 0;
    if (!height)
        return fail("usage: upscale WIDTH HEIGHT [cuda] <in.yuv >out.yuv");

    Picture input = {0};
    Picture output = {0};
    const int status =
        allocate_picture(&input, width, height) && allocate_picture(&output, 2 * width, 2 * height)
            ? upscale(on_gpu ? UPRES_BACKEND_CUDA : UPRES_BACKEND_CPU, &input, &output)
            : fail("out of memory");
    free(input.frame.data[0]);
    free(output.frame.data[0]);
    return status;
}
