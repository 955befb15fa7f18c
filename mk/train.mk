# The program with which training measures motion and noise; see docs/training.md.

MEASURE_CLIPS := $(BUILD)/train/measure-clips

TEST_PROGRAMS += $(MEASURE_CLIPS)

.PHONY: train-tools
train-tools: $(MEASURE_CLIPS)

$(MEASURE_CLIPS).o: luts/train/fusion/measure_clips.cpp
	$(compile_measure)

$(MEASURE_CLIPS): $(MEASURE_CLIPS).o $(LIBUPRES)
	@$(CXX) $^ $(LIBRARY_LIBS) -o $@

-include $(MEASURE_CLIPS).d
