package dev.hashring.compat;

import com.google.auto.service.AutoService;
import dev.hashring.api.Circle;
import dev.hashring.api.CircleProvider;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Options;
import dev.hashring.api.PointCircle;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** HAProxy's {@code hash-type consistent}. */
@AutoService(CircleProvider.class)
public final class HaproxyProvider extends CompatibleProvider {
  private static final String AVALANCHE = "avalanche";
  private static final String IDS = "ids";
  private static final int POINTS_PER_WEIGHT = 16;
  private static final int MAX_WEIGHT = 256;
  private static final int MAX_POINTS_PER_SERVER = POINTS_PER_WEIGHT * MAX_WEIGHT;

  /** Called by the service loader. */
  public HaproxyProvider() {
    super(
        "haproxy",
        HaproxyHashes.SDBM,
        Map.of("djb2", HaproxyHashes.DJB2, "wt6", HaproxyHashes.WT6, "crc32", KeyHash.CRC_32));
  }

  @Override
  public Set<String> options() {
    return Set.of(AVALANCHE, IDS);
  }

  @Override
  public Map<String, ?> checkOptions(Options options) {
    Map<String, Object> canonical = new HashMap<>();
    canonical.put(AVALANCHE, options.flag(AVALANCHE, true));
    parseIds(options).ifPresent(ids -> canonical.put(IDS, ids));
    return canonical;
  }

  @Override
  public void checkMembers(List<Member> members, Options options) {
    rejectWeights(
        members,
        weight -> weight != (int) weight || weight > MAX_WEIGHT,
        "requires integer weights from 0 to " + MAX_WEIGHT);
    PointCircle.checkSize(POINTS_PER_WEIGHT * members.stream().mapToDouble(Member::weight).sum());
    resolveIds(members, options);
  }

  @Override
  public List<Member> canonical(List<Member> members, Options options) {
    return options.getObject(IDS).isPresent() ? sortActiveByName(members) : members;
  }

  @Override
  public Circle create(List<Member> members, HashFunction hash, Options options) {
    int[] ids = resolveIds(members, options);
    IntFunction<long[]> points =
        i ->
            IntStream.range(0, POINTS_PER_WEIGHT * (int) members.get(i).weight())
                .mapToLong(j -> HaproxyHashes.applyAvalanche(computeFirstLabel(ids[i]) + j))
                .toArray();
    return new HaproxyCircle(
        PointCircle.of(members, Integer.SIZE, points, Comparator.naturalOrder()),
        options.flag(AVALANCHE, true));
  }

  /** Returns each member's id. Ids of other names are ignored, so that a member can be removed. */
  private static int[] resolveIds(List<Member> members, Options options) {
    Map<String, Integer> idsByName = parseIds(options).orElse(null);
    if (idsByName == null) {
      return IntStream.rangeClosed(1, members.size()).toArray();
    }
    int[] ids = new int[members.size()];
    for (int i = 0; i < ids.length; i++) {
      String name = members.get(i).name();
      Integer id = idsByName.get(name);
      if (id == null) {
        throw options.refuse(
            IDS, "must have an id for every node, but has none for \"" + name + "\"");
      }
      ids[i] = id;
    }
    return ids;
  }

  private static Optional<Map<String, Integer>> parseIds(Options options) {
    return options.getObject(IDS).map(values -> parseIds(values, options));
  }

  private static Map<String, Integer> parseIds(Map<String, String> values, Options options) {
    Map<String, Integer> idsByName = new HashMap<>();
    Map<Long, String> namesByFirstLabel = new HashMap<>();
    values.forEach(
        (name, value) -> {
          // Parsed as an option of its own, so that the syntax and the error are the usual ones.
          String optionName = IDS + "." + name;
          int id =
              new Options("options", Map.of(optionName, value))
                  .integer(optionName, 0, 1, Integer.MAX_VALUE);
          String otherName = namesByFirstLabel.put(computeFirstLabel(id), name);
          if (otherName != null) {
            throw options.refuse(
                IDS,
                "gives \"%s\" and \"%s\" the same points; ids must be distinct modulo 1048576"
                    .formatted(otherName, name));
          }
          idsByName.put(name, id);
        });
    return idsByName;
  }

  /** Returns the number that is hashed to position a server's first point, modulo 2^32. */
  private static long computeFirstLabel(int id) {
    return Integer.toUnsignedLong(id * MAX_POINTS_PER_SERVER);
  }
}
