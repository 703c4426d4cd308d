package dev.hashring.grpc;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.LoadBalancer.Helper;
import io.grpc.SynchronizationContext.ScheduledHandle;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** At most one delayed task. It and every method run in the channel's synchronization context. */
final class ChannelTimer {
  private final Helper helper;
  private @Nullable ScheduledHandle handle;

  ChannelTimer(Helper helper) {
    this.helper = helper;
  }

  /** Runs {@code task} after {@code delay}, instead of any pending task. */
  void schedule(Duration delay, Runnable task) {
    cancel();
    handle =
        helper
            .getSynchronizationContext()
            .schedule(task, delay.toNanos(), NANOSECONDS, helper.getScheduledExecutorService());
  }

  void cancel() {
    if (handle != null) {
      handle.cancel();
      handle = null;
    }
  }
}
