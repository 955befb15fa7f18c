# The unit tests compare the lifting transform with the one in FFmpeg's JPEG 2000 codec.

JPEG2000_DWT := $(BUILD)/tests/jpeg2000dwt.o
TEST_CPPFLAGS += -idirafter $(FFMPEG_TREE)

$(JPEG2000_DWT): $(FFMPEG_CONFIGURED)
	@mkdir -p $(@D)
	@$(CC) -O1 -I$(FFMPEG_TREE) -c $(FFMPEG_TREE)/libavcodec/jpeg2000dwt.c -o $@

$(UNIT_TESTS) $(SANITIZED_UNIT_TESTS): $(JPEG2000_DWT)
