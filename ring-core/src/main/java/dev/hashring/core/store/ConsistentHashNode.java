package dev.hashring.core.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.hashring.api.Member;
import dev.hashring.api.Node;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.Reply;
import dev.hashring.api.Reply.Status;
import dev.hashring.api.Request;
import dev.hashring.api.SettingException;
import dev.hashring.api.StoreException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import dev.hashring.core.concurrent.TaskRunner;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.migration.Quoting;
import dev.hashring.core.store.client.NodeClientRegistry;
import dev.hashring.core.store.client.NodeSettings;
import dev.hashring.core.store.rebalance.NestedStoreValidator;
import dev.hashring.core.store.rebalance.RebalanceCoordinator;
import dev.hashring.core.store.rebalance.StoreInitializer;
import dev.hashring.core.store.rebalance.TargetRing;
import dev.hashring.core.store.request.RequestDispatcher;
import dev.hashring.core.store.topology.RingCodec;
import dev.hashring.core.store.topology.StoreOpener;
import dev.hashring.core.store.topology.TopologyTracker;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A node that shards its keys over other nodes, and keeps every key readable while its ring
 * changes.
 *
 * <p>It keeps one copy of each key. Calls are linearizable for each key, from any number of
 * threads, provided that no node loses an acknowledged write and nothing else writes to the nodes.
 * In-process nodes therefore belong to one instance; shared servers, such as Redis, may have any
 * number of clients in any number of processes.
 *
 * <p>A call for a key whose owner is down or unreachable throws a {@link NodeUnavailableException}
 * or an {@link OutcomeUnknownException}; other nodes' keys are unaffected. After two consecutive
 * failures, calls to that server fail fast until a background probe succeeds. A batch is atomic for
 * each key, not as a whole: if it throws, {@link StoreException#failedKeys} and {@link
 * StoreException#valuesFound} hold its partial result.
 */
public final class ConsistentHashNode implements Node {
  private final String name;
  private final TopologyTracker tracker;
  private final RequestDispatcher dispatcher;
  private final NestedStoreValidator nestingValidator;
  private final RebalanceCoordinator rebalanceCoordinator;
  private final StoreAdmin admin;

  private ConsistentHashNode(String name, TopologyTracker tracker, List<Member> configuredMembers) {
    this.name = requireNonNull(name, "name");
    this.tracker = tracker;
    dispatcher = new RequestDispatcher(tracker);
    nestingValidator = new NestedStoreValidator(tracker, ConsistentHashNode::findNestingValidator);
    rebalanceCoordinator = new RebalanceCoordinator(tracker, nestingValidator);
    admin = new StoreAdmin(tracker, rebalanceCoordinator, configuredMembers);
    configuredMembers.stream()
        .filter(Member::down)
        .forEach(member -> tracker.clients.setDown(member.name(), true));
  }

  /** Returns a store over in-process nodes of equal weight, with the default hash and circle. */
  public static ConsistentHashNode of(String name, Node... nodes) {
    RingBuilder<Node> ring = ConsistentHash.builder();
    Arrays.stream(nodes).forEach(node -> ring.add(node.name(), node));
    return of(name, ring.build());
  }

  /**
   * Returns a store over the in-process nodes of {@code ring}.
   *
   * @throws StoreException if a node holds a key that it does not own in {@code ring}
   */
  public static ConsistentHashNode of(String name, ConsistentHash<? extends Node> ring) {
    return initializeStore(
        name, createClientRegistry(NodeSettings.createDefault(), TaskRunner.SHARED), ring);
  }

  /**
   * Opens the store on the servers of {@code config}, without waiting for an unresponsive server.
   * The topology record on the nodes determines where keys are, so an old ring file works as long
   * as one of its addresses does. In-process nodes, such as {@code memory:}, need no {@link #init}.
   *
   * @throws StoreException if no reachable node holds a topology record, or the servers belong to
   *     different stores or are copies of servers that are still running
   */
  public static ConsistentHashNode open(RingConfig config) {
    return open(config, TaskRunner.SHARED);
  }

  static ConsistentHashNode open(RingConfig config, TaskRunner taskRunner) {
    return withClientRegistry(
        config,
        taskRunner,
        clients -> {
          List<Member> configuredMembers = config.members();
          RingCodec ringCodec = new RingCodec(config.plugins());
          return clients.registerIfAllShared(configuredMembers)
              ? new ConsistentHashNode(
                  "store",
                  StoreOpener.open(clients, ringCodec, configuredMembers),
                  configuredMembers)
              : initializeStore("store", clients, config.ring());
        });
  }

  /**
   * Initializes a store on the servers of {@code config}, and opens it. Their existing keys become
   * the store's. Idempotent for the same {@code config}.
   *
   * @throws StoreException if a key is not on its owner, a server could lose data, or the servers
   *     hold a store with another ring
   */
  public static ConsistentHashNode init(RingConfig config) {
    return init(config, TaskRunner.SHARED);
  }

  static ConsistentHashNode init(RingConfig config, TaskRunner taskRunner) {
    return withClientRegistry(
        config, taskRunner, clients -> initializeStore("store", clients, config.ring()));
  }

  /**
   * Runs the checks of {@link #init} and changes nothing. A key that would fail them causes no
   * exception, and is passed to {@code action}, from one thread at a time.
   */
  public static StoreReport dryRunInit(RingConfig config, Consumer<MisplacedKey> action) {
    return withClientRegistry(
        config,
        TaskRunner.SHARED,
        clients -> {
          try (TargetRing target =
              new TargetRing(clients, clients.settings, config.ring(), List.of())) {
            return StoreReports.of(
                0,
                false,
                new StoreInitializer(clients, target).dryRun(StoreReports.createObserver(action)));
          }
        });
  }

  /** Returns the name passed to {@code of}, or {@code store} for a store from a ring file. */
  @Override
  public String name() {
    return name;
  }

  @Override
  public void put(String key, byte[] value) {
    dispatcher.dispatch(createPutRequest(key, value, 0));
  }

  @Override
  public void put(String key, byte[] value, Duration timeToLive) {
    dispatcher.dispatch(createPutRequest(key, value, toTtlMillis(timeToLive)));
  }

  @Override
  public byte @Nullable [] get(String key) {
    return dispatcher.dispatch(new Request.Get(key)) instanceof Reply.Value value
        ? value.bytes()
        : null;
  }

  @Override
  public boolean has(String key) {
    return dispatcher.dispatch(new Request.Measure(key)) != Status.ABSENT;
  }

  @Override
  public boolean canExpire() {
    return tracker.getTopology().canExpire;
  }

  @Override
  public Optional<Instant> expiry(String key) {
    return dispatcher.dispatch(new Request.Expiry(key)) instanceof Reply.Deadline deadline
        ? Optional.of(Instant.ofEpochMilli(deadline.epochMillis()))
        : Optional.empty();
  }

  @Override
  public boolean remove(String key) {
    return dispatcher.dispatch(new Request.Remove(key)) == Status.DONE;
  }

  /** Stores {@code value} without a TTL if {@code key} is absent, and returns whether it did. */
  public boolean putIfAbsent(String key, byte[] value) {
    return putIf(key, null, value, 0);
  }

  /** Stores {@code value} with a TTL if {@code key} is absent, and returns whether it did. */
  public boolean putIfAbsent(String key, byte[] value, Duration timeToLive) {
    return putIf(key, null, value, toTtlMillis(timeToLive));
  }

  /** Replaces {@code expected} with {@code value}, without a TTL, and returns whether it did. */
  public boolean compareAndSet(String key, byte[] expected, byte[] value) {
    return putIf(key, requireNonNull(expected, "expected"), value, 0);
  }

  /** Replaces {@code expected} with {@code value} and a TTL, and returns whether it did. */
  public boolean compareAndSet(String key, byte[] expected, byte[] value, Duration timeToLive) {
    return putIf(key, requireNonNull(expected, "expected"), value, toTtlMillis(timeToLive));
  }

  /** Removes {@code key} if its value equals {@code expected}, and returns whether it did. */
  public boolean compareAndRemove(String key, byte[] expected) {
    Request remove = new Request.RemoveIf(key, requireNonNull(expected, "expected"));
    return dispatcher.dispatch(remove) == Status.DONE;
  }

  /**
   * Adds {@code amount} to a counter, and returns the sum. A counter is a {@code long} stored as a
   * decimal string, and an absent key counts as 0. An existing counter keeps its expiry.
   *
   * @throws StoreException if the value is not a counter or the sum overflows; nothing is changed
   */
  public long increment(String key, long amount) {
    return increment(key, amount, 0);
  }

  /** As {@link #increment(String, long)}, with a time to live for a counter that it creates. */
  public long increment(String key, long amount, Duration timeToLive) {
    return increment(key, amount, toTtlMillis(timeToLive));
  }

  private long increment(String key, long amount, long ttlMillis) {
    Reply reply = dispatcher.dispatch(new Request.Increment(key, amount, ttlMillis));
    if (reply instanceof Reply.Value sum) {
      return Long.parseLong(new String(sum.bytes(), UTF_8));
    }
    throw new StoreException(
            "the value of "
                + Quoting.quoteKey(key)
                + (reply == Status.OVERFLOW
                    ? " would overflow if " + amount + " were added"
                    : " is not a 64-bit integer"))
        .withHints(RemediationHint.of("Replace the value, or remove the key"));
  }

  /** Sets the TTL of {@code key}, counted from now, and returns whether the key has a value. */
  public boolean touch(String key, Duration timeToLive) {
    return dispatcher.dispatch(new Request.Touch(key, toTtlMillis(timeToLive))) == Status.DONE;
  }

  /**
   * Returns a new map of the {@code keys} that have values, in order. Batches its calls by node.
   */
  @Override
  public Map<String, byte[]> getAll(Collection<String> keys) {
    List<Request.Get> requests = keys.stream().map(Request.Get::new).toList();
    return RequestDispatcher.collectValues(requests, dispatcher.dispatchAll(requests));
  }

  /** Stores {@code values} without a TTL. Batches its calls by node. */
  public void putAll(Map<String, byte[]> values) {
    putAll(values, 0);
  }

  /** Stores {@code values} with a TTL. Batches its calls by node. */
  @Override
  public void putAll(Map<String, byte[]> values, Duration timeToLive) {
    putAll(values, toTtlMillis(timeToLive));
  }

  private void putAll(Map<String, byte[]> values, long ttlMillis) {
    dispatcher.dispatchAll(
        values.entrySet().stream()
            .map(entry -> createPutRequest(entry.getKey(), entry.getValue(), ttlMillis))
            .toList());
  }

  /** Removes {@code keys}, and returns how many had values. Batches its calls by node. */
  @Override
  public int removeAll(Collection<String> keys) {
    return Collections.frequency(
        dispatcher.dispatchAll(keys.stream().map(Request.Remove::new).toList()), Status.DONE);
  }

  @Override
  public Stream<String> keys() {
    return dispatcher.streamKeys();
  }

  /**
   * Adds an empty in-process node of weight 1, and returns once its keys have migrated. {@link
   * StoreAdmin} states the contract of this and every other rebalance.
   */
  public void addNode(Node node) {
    updateRing(
        ring ->
            ring.<Object>map(value -> value)
                .with(
                    findMember(ring, node.name()).orElseGet(() -> Member.named(node.name())),
                    node));
  }

  /**
   * Adds the empty server at the address of {@code member}, and returns once its keys have
   * migrated.
   *
   * @throws SettingException if the store has a node of that name with another weight or zone
   */
  public void addNode(Member member) {
    updateRing(
        ring -> {
          if (findMember(ring, member.name())
              .filter(existing -> !existing.withAddress(member.address()).equals(member))
              .isPresent()) {
            throw new SettingException(
                "nodes",
                "the store already has a node named \""
                    + member.name()
                    + "\", with another weight or zone; use setWeight or admin().rebalance");
          }
          return ring.with(member, member);
        });
  }

  /** Migrates a node's keys to the other nodes, and then removes it from the ring. */
  public void removeNode(String nodeName) {
    rebalanceCoordinator.rebalance(
        topology -> {
          ConsistentHash<Member> ring = topology.newRing.ring;
          boolean isBeingRemoved =
              findMember(ring, nodeName).isEmpty() && topology.findShard(nodeName).isPresent();
          return isBeingRemoved ? ring : ring.without(nodeName);
        },
        List.of());
  }

  /** Changes a node's weight, and returns once the keys have migrated. */
  public void setWeight(String nodeName, double weight) {
    updateRing(ring -> ring.withWeight(nodeName, weight));
  }

  /** Returns the administrative operations: rebalances, health checks and repairs. */
  public StoreAdmin admin() {
    return admin;
  }

  /** Closes every node that is part of this store, even if some throw. */
  @Override
  public void close() {
    tracker.clients.close();
  }

  private boolean putIf(String key, byte @Nullable [] expected, byte[] value, long ttlMillis) {
    Request put = new Request.PutIf(key, expected, requireNonNull(value, "value"), ttlMillis);
    return dispatcher.dispatch(put) == Status.DONE;
  }

  private void updateRing(Function<ConsistentHash<Member>, ConsistentHash<?>> update) {
    rebalanceCoordinator.rebalance(topology -> update.apply(topology.newRing.ring), List.of());
  }

  private long toTtlMillis(Duration timeToLive) {
    if (!canExpire()) {
      throw new UnsupportedOperationException(
          "timeToLive is unsupported, because a node of \"" + name + "\" cannot expire values");
    }
    return Node.millisToLive(timeToLive);
  }

  private static Optional<Member> findMember(ConsistentHash<Member> ring, String name) {
    return ring.members().stream().filter(member -> member.name().equals(name)).findFirst();
  }

  private static Request createPutRequest(String key, byte[] value, long ttlMillis) {
    return new Request.Put(key, requireNonNull(value, "value"), ttlMillis);
  }

  private static ConsistentHashNode initializeStore(
      String name, NodeClientRegistry clients, ConsistentHash<?> ring) {
    try (TargetRing target = new TargetRing(clients, clients.settings, ring, List.of())) {
      ConsistentHashNode store =
          new ConsistentHashNode(
              name, new StoreInitializer(clients, target).initializeStore(), ring.members());
      store.nestingValidator.validate(target);
      store.nestingValidator.attachInnerStores();
      return store;
    }
  }

  /** Applies {@code factory} to a new client registry, which is closed if that fails. */
  private static <R> R withClientRegistry(
      RingConfig config, TaskRunner taskRunner, Function<NodeClientRegistry, R> factory) {
    NodeClientRegistry clients = createClientRegistry(NodeSettings.of(config), taskRunner);
    try {
      return factory.apply(clients);
    } catch (RuntimeException e) {
      clients.close();
      throw e instanceof SettingException invalidSetting ? config.refuse(invalidSetting) : e;
    }
  }

  /** A nested store stays open when it is removed, because its caller may keep using it. */
  private static NodeClientRegistry createClientRegistry(
      NodeSettings settings, TaskRunner taskRunner) {
    return new NodeClientRegistry(
        settings,
        taskRunner,
        node ->
            findNestingValidator(node)
                .ifPresentOrElse(NestedStoreValidator::detachFromOuterStore, node::close));
  }

  private static Optional<NestedStoreValidator> findNestingValidator(Node node) {
    return node instanceof ConsistentHashNode store
        ? Optional.of(store.nestingValidator)
        : Optional.empty();
  }
}
