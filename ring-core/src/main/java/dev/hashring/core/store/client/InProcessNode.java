package dev.hashring.core.store.client;

import dev.hashring.api.FencedNode;
import dev.hashring.api.FencedNode.Fence;
import dev.hashring.api.FencedNode.State;
import dev.hashring.api.Node;
import dev.hashring.api.Reply;
import dev.hashring.api.Reply.Status;
import dev.hashring.api.Request;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Implements {@link FencedNode} for a plain {@link Node}, with locks in this process. */
public final class InProcessNode implements FencedNode {
  /** Enough stripes that writes to different keys seldom contend. */
  private static final int LOCK_STRIPE_COUNT = 64;

  /** A state and its imported-key set. Each install creates a new instance. */
  private record EpochState(@Nullable State state, Set<String> importedKeys) {}

  final Node delegate;

  private final PlainRequestExecutor requestExecutor;

  /** A write holds its key's stripe; an install holds every stripe. */
  private final Lock[] locks =
      Stream.generate(ReentrantLock::new).limit(LOCK_STRIPE_COUNT).toArray(Lock[]::new);

  private volatile EpochState epochState = new EpochState(null, Set.of());

  public InProcessNode(Node delegate) {
    this.delegate = delegate;
    this.requestExecutor = new PlainRequestExecutor(delegate);
  }

  @Override
  public void checkServer() {
    // The caller that supplies a plain node is responsible for its configuration.
  }

  @Override
  public String storageId() {
    return delegate.getClass().getName()
        + "@"
        + System.identityHashCode(delegate)
        + " "
        + delegate.name();
  }

  @Override
  public Optional<State> state() {
    return Optional.ofNullable(epochState.state());
  }

  @Override
  public State enrol(String identity) {
    return replaceIf(Optional::isEmpty, new State(new Fence(identity, 0, ""), ""), false)
        .orElseThrow();
  }

  @Override
  public Optional<State> install(State newState, boolean keepImportedKeys) {
    Fence fence = newState.fence();
    return replaceIf(
        current ->
            current
                .filter(
                    nodeFence ->
                        nodeFence.identity().equals(fence.identity())
                            && nodeFence.epoch() < fence.epoch())
                .isPresent(),
        newState,
        keepImportedKeys);
  }

  private Optional<State> replaceIf(
      Predicate<Optional<Fence>> condition, State newState, boolean keepImportedKeys) {
    Arrays.stream(locks).forEach(Lock::lock);
    try {
      if (condition.test(fence())) {
        epochState =
            new EpochState(
                newState,
                keepImportedKeys ? epochState.importedKeys() : ConcurrentHashMap.newKeySet());
      }
      return state();
    } finally {
      Arrays.stream(locks).forEach(Lock::unlock);
    }
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public Reply call(Fence fence, Request request, boolean requireImported) {
    if (!request.isWrite() && !(request instanceof Request.Adopt)) {
      // Reads are lock-free, and valid only if no install overlapped them.
      EpochState initial = epochState;
      Reply reply = execute(initial, fence, request, requireImported);
      return epochState == initial ? reply : Status.FENCED;
    }
    Lock lock = locks[request.key().hashCode() & (LOCK_STRIPE_COUNT - 1)];
    lock.lock();
    try {
      return execute(epochState, fence, request, requireImported);
    } finally {
      lock.unlock();
    }
  }

  private Reply execute(EpochState current, Fence fence, Request request, boolean requireImported) {
    State state = current.state();
    if (state == null || !Objects.equals(state.fence(), fence)) {
      return Status.FENCED;
    } else if (requireImported && !current.importedKeys().contains(request.key())) {
      return Status.UNSETTLED;
    } else if (!(request instanceof Request.Adopt)) {
      return requestExecutor.execute(request);
    } else if (!current.importedKeys().contains(request.key())) {
      requestExecutor.execute(request);
      current.importedKeys().add(request.key());
    }
    return Status.DONE;
  }

  @Override
  public String name() {
    return delegate.name();
  }

  @Override
  public void put(String key, byte[] value) {
    delegate.put(key, value);
  }

  @Override
  public void put(String key, byte[] value, Duration timeToLive) {
    delegate.put(key, value, timeToLive);
  }

  @Override
  public boolean canExpire() {
    return delegate.canExpire();
  }

  @Override
  public Optional<Instant> expiry(String key) {
    return delegate.expiry(key);
  }

  @Override
  public byte @Nullable [] get(String key) {
    return delegate.get(key);
  }

  @Override
  public boolean remove(String key) {
    return delegate.remove(key);
  }

  @Override
  public Stream<String> keys() {
    return delegate.keys();
  }

  @Override
  public void close() {
    delegate.close();
  }
}
