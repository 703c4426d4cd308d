package dev.hashring.core.config;

import static java.lang.System.Logger.Level.INFO;
import static java.lang.System.Logger.Level.WARNING;

import dev.hashring.core.LiveRing;
import dev.hashring.core.concurrent.Scheduler;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Passes each new version of a ring file to a listener. It polls the content because nothing else
 * detects every change: modification times are coarse, and directory events miss both the
 * replacement of a symbolic link in a parent directory and all changes on network file systems.
 */
final class RingFileWatch implements LiveRing.Subscription {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(500);

  /** A file that is read during a write is complete by the next poll, and needs no warning. */
  private static final int POLLS_BEFORE_WARNING = 2;

  /** Failed content is retried, since a server may have recovered, but not on every poll. */
  private static final int POLLS_PER_RETRY = 4;

  private static final System.Logger LOG = System.getLogger(RingConfig.class.getName());

  private final Path file;
  private final Consumer<byte[]> listener;
  private final Scheduler scheduler;
  private volatile boolean closed;

  // Polls never overlap, so these need no lock.
  private byte[] appliedContent;
  private byte @Nullable [] lastReadContent;
  private long unchangedPollCount;
  private boolean warned;

  /**
   * Starts polling {@code file}.
   *
   * @param appliedContent the content that is currently in effect
   * @param listener applies new content, or throws and changes nothing
   */
  static RingFileWatch start(
      Path file, byte[] appliedContent, Consumer<byte[]> listener, Scheduler scheduler) {
    RingFileWatch watch = new RingFileWatch(file, appliedContent, listener, scheduler);
    scheduler.schedule(POLL_INTERVAL, watch::pollAndReschedule);
    return watch;
  }

  private RingFileWatch(
      Path file, byte[] appliedContent, Consumer<byte[]> listener, Scheduler scheduler) {
    this.file = file;
    this.appliedContent = appliedContent;
    this.lastReadContent = appliedContent;
    this.listener = listener;
    this.scheduler = scheduler;
  }

  @Override
  public void close() {
    closed = true;
  }

  private void pollAndReschedule() {
    if (!closed) {
      try {
        pollFile();
      } finally {
        scheduler.schedule(POLL_INTERVAL, this::pollAndReschedule);
      }
    }
  }

  private void pollFile() {
    byte[] content;
    try {
      content = RingConfig.readBytes(file);
    } catch (RingFileException e) {
      recordPoll(null);
      warnOnce(e);
      return;
    }
    recordPoll(content);
    if (!Arrays.equals(content, appliedContent)) {
      if (unchangedPollCount > POLLS_BEFORE_WARNING && unchangedPollCount % POLLS_PER_RETRY != 0) {
        return;
      }
      try {
        listener.accept(content);
      } catch (RuntimeException | Error e) {
        warnOnce(e);
        return;
      }
      appliedContent = content;
    }
    if (warned) {
      warned = false;
      LOG.log(INFO, () -> file + " was loaded successfully");
    }
  }

  /** Counts consecutive polls that read the same {@code content}, which is null if unreadable. */
  private void recordPoll(byte @Nullable [] content) {
    unchangedPollCount = Arrays.equals(content, lastReadContent) ? unchangedPollCount + 1 : 1;
    lastReadContent = content;
  }

  private void warnOnce(Throwable failure) {
    if (unchangedPollCount != POLLS_BEFORE_WARNING || closed) {
      return;
    }
    warned = true;
    if (failure instanceof RingFileException) {
      LOG.log(WARNING, () -> "keeping the last valid ring: " + failure.getMessage());
    } else {
      LOG.log(
          WARNING, "keeping the last valid ring, and retrying " + file + ": " + failure, failure);
    }
  }
}
