/* Preloaded, this answers the V4L2 calls on /dev/zero as a 64x48 camera would: in GREY, and in Y16 unless
 * GREY_ONLY is set. It is unplugged while the file that PLUGGED names is missing.
 * It stands in for the kernel's driver, so FFmpeg's own negotiation is what gets tested. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static unsigned format = V4L2_PIX_FMT_GREY, frames;

int ioctl(int fd, unsigned long request, ...) {
  va_list list;
  va_start(list, request);
  void *argument = va_arg(list, void *);
  va_end(list);
  if (_IOC_TYPE(request) != 'V') return ((int (*)(int, unsigned long, void *))dlsym(RTLD_NEXT, "ioctl"))(fd, request, argument);

  struct v4l2_pix_format *picture = &((struct v4l2_format *)argument)->fmt.pix;
  struct v4l2_buffer *buffer = argument;
  switch ((unsigned)request) {
    case VIDIOC_QUERYCAP:
      ((struct v4l2_capability *)argument)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
      return 0;
    case VIDIOC_S_FMT:
      format = picture->pixelformat == V4L2_PIX_FMT_Y16 && !getenv("GREY_ONLY") ? V4L2_PIX_FMT_Y16 : V4L2_PIX_FMT_GREY;
      /* fall through */
    case VIDIOC_G_FMT:
      *picture = (struct v4l2_pix_format){.width = 64, .height = 48, .pixelformat = format, .field = V4L2_FIELD_NONE};
      return 0;
    case VIDIOC_G_PARM:
      ((struct v4l2_streamparm *)argument)->parm.capture.timeperframe = (struct v4l2_fract){1, 30};
      return 0;
    case VIDIOC_REQBUFS:
      ((struct v4l2_requestbuffers *)argument)->count = 4;
      return 0;
    case VIDIOC_DQBUF:
      usleep(5000);
      if (getenv("PLUGGED") && access(getenv("PLUGGED"), F_OK)) return errno = ENODEV, -1;
      buffer->index = frames % 4;
      buffer->timestamp = (struct timeval){frames / 30, frames % 30 * 33333};
      frames++;
      /* fall through */
    case VIDIOC_QUERYBUF:
      buffer->length = buffer->bytesused = 64 * 48 * (format == V4L2_PIX_FMT_Y16 ? 2 : 1);
      buffer->m.offset = 0;
      return 0;
    case VIDIOC_G_INPUT: case VIDIOC_S_INPUT: case VIDIOC_ENUMINPUT:
    case VIDIOC_QBUF: case VIDIOC_STREAMON: case VIDIOC_STREAMOFF:
      return 0;
  }
  errno = ENOTTY;
  return -1;
}
