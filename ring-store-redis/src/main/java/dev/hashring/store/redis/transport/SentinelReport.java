package dev.hashring.store.redis.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static redis.clients.jedis.Protocol.Command.SENTINEL;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What one Sentinel knows of a primary and its replicas at one time. Immutable.
 *
 * @param sentinelId the Sentinel's id, which is the same under each of its addresses
 * @param primary the primary's address, as the Sentinel announces it
 * @param configEpoch the epoch of the primary's election; a later election has a higher one
 * @param replicas the replicas, by resolved address
 * @param peersById the other Sentinels
 * @param isFailingOver whether this Sentinel may be promoting a replica that it does not name yet
 * @param downAfterMillis how long a server must be unreachable before a failover starts
 * @param requestNanos the value of {@link System#nanoTime} before the query was sent
 * @param leaseNanos how long after {@code requestNanos} this Sentinel cannot have agreed that the
 *     primary is down; 0 if it already suspects the primary
 */
record SentinelReport(
    String sentinelId,
    ServerAddress primary,
    long configEpoch,
    Map<ServerAddress, ReplicaReport> replicas,
    Map<String, ServerAddress> peersById,
    boolean isFailingOver,
    long downAfterMillis,
    long requestNanos,
    long leaseNanos) {
  /** Whether a Sentinel could promote a replica, after {@code sentinelSelectSlave} in Redis. */
  enum Eligibility {
    /** It could be promoted, and last reported that it replicates from the primary. */
    ELIGIBLE,
    /** It has not reported that it replicates from the primary. That may be ten seconds old. */
    UNATTACHED,
    /** Its link to the primary has never been up, or has been down too long for a promotion. */
    STALE,
    /** It does not respond. */
    DOWN,
    /** Its {@code replica-priority} is 0. */
    UNPROMOTABLE
  }

  /** A replica's run id, which is empty if it is unknown, and its eligibility. */
  record ReplicaReport(String runId, Eligibility eligibility) {}

  /** Sentinel promotes no replica whose last reply to a PING is older than this. */
  private static final long MAX_PING_AGE_MILLIS = 5000;

  /** Nor one whose link has been down for this many times {@code down-after-milliseconds}. */
  private static final int MAX_LINK_DOWN_FACTOR = 10;

  /** A replica reports that time in whole seconds, and once a second. */
  private static final long LINK_DOWN_MARGIN_MILLIS = 2000;

  /** A lease lasts this fraction of the time that remains until the primary could count as down. */
  private static final int LEASE_DIVISOR = 4;

  private static final long MAX_LEASE_MILLIS = 1000;

  /** After a switch, a Sentinel takes up to a second to connect to the new primary. */
  private static final Set<String> HEALTHY_FLAGS = Set.of("master", "disconnected");

  /** Returns the command whose reply {@link #parseAddress} needs. */
  static RedisCommand createAddressQuery(String primaryName) {
    return RedisCommand.of(SENTINEL).add("GET-MASTER-ADDR-BY-NAME").add(primaryName);
  }

  /** Returns the commands whose replies {@link #parse} needs. The first is the address query. */
  static List<RedisCommand> createQuery(String primaryName) {
    return List.of(
        createAddressQuery(primaryName),
        RedisCommand.of(SENTINEL).add("MASTER").add(primaryName),
        RedisCommand.of(SENTINEL).add("REPLICAS").add(primaryName),
        RedisCommand.of(SENTINEL).add("SENTINELS").add(primaryName),
        RedisCommand.of(SENTINEL).add("MYID"));
  }

  /** Returns the primary's address, or null if the reply has none. */
  static @Nullable ServerAddress parseAddress(@Nullable Object reply) {
    return reply instanceof List<?> hostAndPort
        ? new ServerAddress(
            decode(hostAndPort.get(0)), Integer.parseInt(decode(hostAndPort.get(1))))
        : null;
  }

  /** Parses {@code replies}, of which none is an error or null. */
  static SentinelReport parse(List<?> replies, long requestNanos) {
    ServerAddress primary = requireNonNull(parseAddress(replies.get(0)));
    ServerAddress resolvedPrimary = primary.resolve();
    Instance monitored = Instance.parse(replies.get(1));
    long downAfterMillis = monitored.getLong("down-after-milliseconds");

    Map<ServerAddress, ReplicaReport> replicas = new HashMap<>();
    for (Object reply : (List<?>) replies.get(2)) {
      Instance replica = Instance.parse(reply);
      replicas.merge(
          replica.getAddress().resolve(),
          new ReplicaReport(
              replica.getString("runid"),
              findEligibility(replica, resolvedPrimary, downAfterMillis)),
          (first, second) ->
              first.eligibility().compareTo(second.eligibility()) <= 0 ? first : second);
    }
    // From a promotion until every replica is reconfigured, the Sentinel that leads the failover
    // announces the new primary, and describes the old one.
    boolean describesOldPrimary = !monitored.getAddress().equals(primary);
    if (describesOldPrimary) {
      replicas.put(monitored.getAddress().resolve(), new ReplicaReport("", Eligibility.UNATTACHED));
    }
    replicas.remove(resolvedPrimary);

    Map<String, ServerAddress> peersById = new HashMap<>();
    for (Object reply : (List<?>) replies.get(3)) {
      Instance peer = Instance.parse(reply);
      peersById.put(peer.getString("runid"), peer.getAddress());
    }

    boolean isLeader = monitored.getFlags().contains("failover_in_progress");
    long millisUntilDown = 0;
    if (describesOldPrimary && isLeader) {
      millisUntilDown = downAfterMillis;
    } else if (!describesOldPrimary && HEALTHY_FLAGS.containsAll(monitored.getFlags())) {
      millisUntilDown = Math.max(0, downAfterMillis - monitored.getUnresponsiveMillis());
    }
    return new SentinelReport(
        decode(replies.get(4)),
        primary,
        monitored.getLong("config-epoch"),
        replicas,
        peersById,
        isLeader && !describesOldPrimary,
        downAfterMillis,
        requestNanos,
        TimeUnit.MILLISECONDS.toNanos(Math.min(MAX_LEASE_MILLIS, millisUntilDown / LEASE_DIVISOR)));
  }

  /** Returns whether the lease covers commands that were executed before {@code nanos}. */
  boolean isLeasedAt(long nanos) {
    return leaseNanos > 0 && nanos - requestNanos <= leaseNanos;
  }

  private static Eligibility findEligibility(
      Instance replica, ServerAddress resolvedPrimary, long downAfterMillis) {
    long linkDownMillis = replica.getLong("master-link-down-time");
    int primaryPort = (int) replica.getLong("master-port");
    if (replica.getFlags().contains("s_down")
        || replica.getLong("last-ok-ping-reply") > MAX_PING_AGE_MILLIS) {
      return Eligibility.DOWN;
    } else if (replica.getString("slave-priority").equals("0")) {
      return Eligibility.UNPROMOTABLE;
    } else if (linkDownMillis < 0
        || linkDownMillis > MAX_LINK_DOWN_FACTOR * downAfterMillis + LINK_DOWN_MARGIN_MILLIS) {
      return Eligibility.STALE;
    }
    // A replica that was just promoted keeps these two fields, and so stays eligible.
    return primaryPort == resolvedPrimary.port()
            && new ServerAddress(replica.getString("master-host"), primaryPort)
                .resolve()
                .equals(resolvedPrimary)
        ? Eligibility.ELIGIBLE
        : Eligibility.UNATTACHED;
  }

  private static String decode(Object reply) {
    return new String((byte[]) reply, UTF_8);
  }

  /** A Sentinel's description of a primary, a replica or another Sentinel. */
  private record Instance(Map<String, String> fields) {
    static Instance parse(Object reply) {
      List<?> namesAndValues = (List<?>) reply;
      Map<String, String> fields = new HashMap<>();
      for (int i = 0; i + 1 < namesAndValues.size(); i += 2) {
        if (namesAndValues.get(i + 1) instanceof byte[] value) {
          fields.put(decode(namesAndValues.get(i)), decode(value));
        }
      }
      return new Instance(fields);
    }

    String getString(String name) {
      return fields.getOrDefault(name, "");
    }

    long getLong(String name) {
      return Long.parseLong(fields.getOrDefault(name, "0"));
    }

    Set<String> getFlags() {
      return Set.of(getString("flags").split(",", -1));
    }

    /** Returns the time that Sentinel compares with {@code down-after-milliseconds}. */
    long getUnresponsiveMillis() {
      long pendingPingMillis = getLong("last-ping-sent");
      return pendingPingMillis == 0 && getFlags().contains("disconnected")
          ? getLong("last-ok-ping-reply")
          : pendingPingMillis;
    }

    ServerAddress getAddress() {
      return new ServerAddress(getString("ip"), (int) getLong("port"));
    }
  }
}
