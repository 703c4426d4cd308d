package dev.hashring.core.cache;

import dev.hashring.api.FencedNode;
import dev.hashring.api.Node;
import dev.hashring.api.StoreException;
import java.lang.System.Logger.Level;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A member's open node, with its health and counters. Thread-safe. */
abstract class CacheServer {
  final NodeSource source;
  final Node node;
  final CacheCounters counters;
  final ServerHealth health;

  /** Whether the member is in this process's {@code localZone}. */
  volatile boolean isLocal;

  private final AtomicBoolean polling = new AtomicBoolean();

  CacheServer(NodeSource source, CacheContext context) {
    this.source = source;
    node = source.openNode(context.plugins());
    counters = new CacheCounters(context.counters());
    health = new ServerHealth(source.name(), counters);
  }

  /** Checks that the server can serve the cache, or throws. */
  abstract void checkServer();

  /** Returns false if a poll is still in flight. Otherwise {@link #runPoll} must follow. */
  final boolean tryStartPoll() {
    return polling.compareAndSet(false, true);
  }

  /** Runs {@code poll}, records its outcome, and returns its failure or null. */
  final @Nullable RuntimeException runPoll(Runnable poll) {
    try {
      if (health.isSuspended()) {
        requireNoStore();
      }
      poll.run();
      health.recordPoll(null);
      return null;
    } catch (RuntimeException e) {
      health.recordPoll(e);
      return e;
    } finally {
      polling.set(false);
    }
  }

  final void close() {
    health.stopLogging();
    try {
      source.closeNode(node);
    } catch (RuntimeException e) {
      CacheContext.LOGGER.log(
          Level.WARNING, "cache node \"" + source.name() + "\" could not be closed", e);
    }
  }

  private void requireNoStore() {
    if (node instanceof FencedNode server
        && (hasFence(server) || server.enclosingStore().isPresent())) {
      throw new StoreException(
          "a Ring store holds the keys of cache node \""
              + source.name()
              + "\"; give the cache a server of its own, or a prefix that does not start with the store's");
    }
  }

  /** Reading a fence waits for the node's replicas, on which a cache must not depend. */
  private static boolean hasFence(FencedNode server) {
    try {
      return server.fence().isPresent();
    } catch (StoreException e) {
      if (server.canFailOver()) {
        return false;
      }
      throw e;
    }
  }
}
