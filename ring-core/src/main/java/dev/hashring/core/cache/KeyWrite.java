package dev.hashring.core.cache;

import static java.util.stream.Collectors.toSet;

import dev.hashring.core.cache.OperationBatch.Outcome;
import dev.hashring.core.cache.PendingInvalidations.Invalidation;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One put or removal, and its progress. Not thread-safe. */
final class KeyWrite {
  final String key;

  /** The new value, or null for a removal. */
  final byte @Nullable [] value;

  /** The pending invalidation that this write supersedes. */
  final @Nullable Invalidation superseded;

  /** The servers on which a put of this key may still arrive. */
  Set<Long> latePutIds;

  /** Whether some replica holds {@link #value}, which an invalidation then leaves there. */
  boolean isStored;

  /** The servers that failed in the current attempt. */
  Set<Long> failedIds = Set.of();

  @Nullable CacheServer failedServer;

  KeyWrite(String key, byte @Nullable [] value, @Nullable Invalidation superseded) {
    this.key = key;
    this.value = value;
    this.superseded = superseded;
    latePutIds = superseded == null ? Set.of() : superseded.latePutIds;
  }

  static KeyWrite ofRetry(String key, Invalidation invalidation) {
    KeyWrite write = new KeyWrite(key, invalidation.value, invalidation);
    write.isStored = invalidation.value != null;
    return write;
  }

  /** Records {@code outcome} if it is a failure, and returns whether it is a success. */
  boolean checkOutcome(Long serverId, Outcome outcome) {
    if (outcome.isFailed()) {
      recordFailure(serverId, outcome.server());
    }
    return !outcome.isFailed();
  }

  /** As {@link #checkOutcome}, for an operation that would store {@link #value}. */
  boolean checkPutOutcome(Long serverId, Outcome outcome) {
    if (outcome.mayBeAppliedLater()) {
      latePutIds = addId(latePutIds, serverId);
    }
    return checkOutcome(serverId, outcome);
  }

  void recordFailure(Long serverId, @Nullable CacheServer server) {
    failedIds = addId(failedIds, serverId);
    failedServer = server;
  }

  Invalidation toInvalidation() {
    return new Invalidation(isStored ? value : null, latePutIds, failedServer);
  }

  private static Set<Long> addId(Set<Long> serverIds, Long serverId) {
    return Stream.concat(serverIds.stream(), Stream.of(serverId)).collect(toSet());
  }
}
