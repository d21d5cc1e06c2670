/* The bpf capture in a build without clang or libbpf: it can never be created. */
#include "tracer/capture/bpf/capture.h"

#ifndef HAVE_BPF

struct error *bpf_capture_create(const struct bpf_config *config, struct bpf_capture **capture)
{
	(void)config, (void)capture;
	return error_remedy(error_new("this stackpulse was built without the bpf capture"),
			    "install clang and libbpf-dev, and build it again");
}

void bpf_capture_destroy(struct bpf_capture *capture)
{
	(void)capture;
}

struct error *bpf_capture_follow(struct bpf_capture *capture, pid_t pid)
{
	(void)capture, (void)pid;
	abort();
}

void bpf_capture_await_exec(struct bpf_capture *capture, pid_t pid)
{
	(void)capture, (void)pid;
	abort();
}

int bpf_capture_sample_filter(const struct bpf_capture *capture)
{
	(void)capture;
	abort();
}

bool bpf_capture_admits(struct bpf_capture *capture, const struct event *event)
{
	(void)capture, (void)event;
	abort();
}

void bpf_capture_finish(struct bpf_capture *capture)
{
	(void)capture;
	abort();
}

int bpf_capture_fd(const struct bpf_capture *capture)
{
	(void)capture;
	abort();
}

bool bpf_capture_wake_on_next(struct bpf_capture *capture)
{
	(void)capture;
	abort();
}

bool bpf_capture_drain(struct bpf_capture *capture)
{
	(void)capture;
	abort();
}

#endif
