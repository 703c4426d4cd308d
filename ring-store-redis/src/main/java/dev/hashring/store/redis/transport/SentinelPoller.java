package dev.hashring.store.redis.transport;

import dev.hashring.api.internal.transport.CallOutcome;
import dev.hashring.store.redis.transport.SentinelException.Reason;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * Polls one Sentinel on a thread of its own, so that a Sentinel that hangs delays no call and no
 * other Sentinel. All of a process's nodes share that thread and its connection. Unlike a Pub/Sub
 * subscription, polling cannot miss a switch. Thread-safe.
 */
final class SentinelPoller {
  /** The interval of the query for each primary's address, whose reply is a few bytes. */
  private static final long POLL_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  /** The interval while a report is requested, or a switch is likely. */
  private static final long MIN_POLL_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  /** The interval of the reports that no call has requested. */
  private static final long IDLE_REPORT_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(10);

  private static final int TIMEOUT_MILLIS = 1000;

  /** Guarded by its own lock, as are all changes of {@link #subscriptions}. */
  private static final Map<TransportSettings, SentinelPoller> POLLERS = new HashMap<>();

  private final TransportSettings settings;
  private final List<Subscription> subscriptions = new CopyOnWriteArrayList<>();
  private final Thread thread;
  private volatile boolean closed;

  private SentinelPoller(TransportSettings settings) {
    this.settings = settings;
    thread = new Thread(null, this::pollUntilClosed, "ring-sentinel-" + settings, 0, false);
    thread.setDaemon(true);
  }

  /** Starts polling {@code sentinel}. {@code listener} runs after each report and each failure. */
  static Subscription subscribe(
      ServerAddress sentinel, boolean tls, SentinelSettings group, Runnable listener) {
    TransportSettings settings =
        new TransportSettings(
            sentinel.host(), sentinel.port(), tls, 0, null, group.password(), TIMEOUT_MILLIS, 1);
    synchronized (POLLERS) {
      SentinelPoller poller = POLLERS.computeIfAbsent(settings, SentinelPoller::new);
      Subscription subscription = poller.new Subscription(group.primaryName(), listener);
      poller.subscriptions.add(subscription);
      if (poller.subscriptions.size() == 1) {
        poller.thread.start();
      } else {
        LockSupport.unpark(poller.thread);
      }
      return subscription;
    }
  }

  private void pollUntilClosed() {
    try (RedisTransport transport = new RedisTransport(settings)) {
      while (!closed) {
        List<Subscription> polled = List.copyOf(subscriptions);
        try {
          pollOnce(transport, polled);
        } catch (RuntimeException e) {
          polled.forEach(each -> each.fail(Reason.NOT_A_SENTINEL, "sent a malformed reply", e));
        }
        long endNanos = System.nanoTime();
        for (long elapsedNanos = 0; !closed; elapsedNanos = System.nanoTime() - endNanos) {
          boolean isUrgent = subscriptions.stream().anyMatch(Subscription::isUrgent);
          long intervalNanos = isUrgent ? MIN_POLL_INTERVAL_NANOS : POLL_INTERVAL_NANOS;
          if (elapsedNanos >= intervalNanos) {
            break;
          }
          LockSupport.parkNanos(this, intervalNanos - elapsedNanos);
        }
      }
    }
  }

  private static void pollOnce(RedisTransport transport, List<Subscription> polled) {
    long requestNanos = System.nanoTime();
    List<RedisCommand> commands = new ArrayList<>();
    int[] replyOffsets = new int[polled.size() + 1];
    for (int i = 0; i < polled.size(); i++) {
      commands.addAll(polled.get(i).createNextQuery(requestNanos));
      replyOffsets[i + 1] = commands.size();
    }
    CallOutcome outcome = transport.sendCommands(false, null, commands);
    for (int i = 0; i < polled.size(); i++) {
      Subscription subscription = polled.get(i);
      if (outcome instanceof CallOutcome.Replied replied) {
        subscription.acceptReplies(
            replied.replies().subList(replyOffsets[i], replyOffsets[i + 1]), requestNanos);
      } else if (outcome instanceof CallOutcome.HandshakeRejected rejected) {
        // Only the code is kept, because an error reply can quote the password.
        String code = String.valueOf(rejected.error().getMessage()).split(" ", 2)[0];
        subscription.fail(Reason.AUTHENTICATION, "rejected the connection with " + code, null);
      } else if (outcome instanceof CallOutcome.NotApplied failure
          && !(failure.cause() instanceof ReplicaException)) {
        subscription.fail(
            Reason.UNREACHABLE,
            "is unreachable (" + failure.cause().getMessage() + ")",
            failure.cause());
      } else {
        subscription.fail(Reason.NOT_A_SENTINEL, "is not a Sentinel", null);
      }
    }
  }

  /** The reports of this poller's Sentinel about one primary. */
  final class Subscription implements AutoCloseable {
    private final String primaryName;
    private final Runnable listener;
    private volatile @Nullable SentinelReport report;
    private volatile @Nullable SentinelException failure;
    private volatile boolean isReportRequested = true;

    private Subscription(String primaryName, Runnable listener) {
      this.primaryName = primaryName;
      this.listener = listener;
    }

    /** Returns the latest report, even if a later poll has failed, or null before the first. */
    @Nullable SentinelReport getReport() {
      return report;
    }

    /** Returns why the latest poll failed, or null if it did not. */
    @Nullable SentinelException getFailure() {
      return failure;
    }

    /** Has the next poll start early and fetch a report, unless the Sentinel is failing. */
    void requestReport() {
      if (!isReportRequested && failure == null) {
        isReportRequested = true;
        LockSupport.unpark(thread);
      }
    }

    @Override
    public void close() {
      synchronized (POLLERS) {
        if (subscriptions.remove(this) && subscriptions.isEmpty()) {
          POLLERS.remove(settings);
          closed = true;
          thread.interrupt();
        }
      }
    }

    /** A Sentinel that grants no lease suspects the primary, and may soon name another. */
    private boolean isUrgent() {
      SentinelReport latest = report;
      return isReportRequested || (failure == null && latest != null && latest.leaseNanos() == 0);
    }

    private List<RedisCommand> createNextQuery(long nowNanos) {
      SentinelReport latest = report;
      if (isReportRequested
          || failure != null
          || latest == null
          || nowNanos - latest.requestNanos() > IDLE_REPORT_INTERVAL_NANOS) {
        isReportRequested = false;
        return SentinelReport.createQuery(primaryName);
      }
      return List.of(SentinelReport.createAddressQuery(primaryName));
    }

    private void acceptReplies(List<?> replies, long requestNanos) {
      if (replies.get(0) == null) {
        fail(Reason.UNKNOWN_NAME, "monitors no primary named \"" + primaryName + "\"", null);
        return;
      }
      for (Object reply : replies) {
        if (reply instanceof JedisDataException error) {
          String message = String.valueOf(error.getMessage());
          if (message.contains("unknown command")) {
            fail(Reason.NOT_A_SENTINEL, "is not a Sentinel", null);
          } else {
            fail(Reason.AUTHENTICATION, "rejected a query (" + message + ")", null);
          }
          return;
        }
      }
      SentinelReport latest = report;
      if (replies.size() > 1) {
        report = SentinelReport.parse(replies, requestNanos);
        failure = null;
        listener.run();
      } else if (latest != null
          && !latest.primary().equals(SentinelReport.parseAddress(replies.get(0)))) {
        requestReport();
      }
    }

    private void fail(Reason reason, String problem, @Nullable Throwable cause) {
      failure = new SentinelException(reason, settings + " " + problem, cause);
      listener.run();
    }
  }
}
