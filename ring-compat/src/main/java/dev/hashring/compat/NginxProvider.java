package dev.hashring.compat;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.auto.service.AutoService;
import dev.hashring.api.Circle;
import dev.hashring.api.CircleProvider;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Options;
import dev.hashring.api.PointCircle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.regex.Pattern;

/** The {@code hash ... consistent} balancer of nginx. */
@AutoService(CircleProvider.class)
public final class NginxProvider extends CompatibleProvider {
  private static final int POINTS_PER_WEIGHT = 160;

  /** Matches a Unix socket path, a host and port, or a host without a port. */
  private static final Pattern SERVER_PATTERN =
      Pattern.compile("(?i:unix:)(.*)|(.*):([0-9]*)\\z|(.*)", Pattern.DOTALL);

  /** Called by the service loader. */
  public NginxProvider() {
    super("nginx", KeyHash.CRC_32, Map.of());
  }

  @Override
  public void checkMembers(List<Member> members, Options options) {
    requirePositiveIntegerWeights(members);
    PointCircle.checkSize(POINTS_PER_WEIGHT * members.stream().mapToDouble(Member::weight).sum());
  }

  @Override
  public Circle create(List<Member> members, HashFunction hash, Options options) {
    // When points collide, nginx keeps only the first server's, even if that server is down.
    List<Member> allUp = members.stream().map(member -> member.withDown(false)).toList();
    List<long[]> points = members.stream().map(NginxProvider::computePoints).toList();
    Circle allUpCircle =
        PointCircle.of(allUp, Integer.SIZE, points::get, Comparator.naturalOrder());
    IntFunction<long[]> retainedPoints =
        i -> Arrays.stream(points.get(i)).filter(point -> allUpCircle.owner(point) == i).toArray();
    return PointCircle.of(members, Integer.SIZE, retainedPoints, Comparator.naturalOrder());
  }

  private static long[] computePoints(Member member) {
    byte[] labelPrefix =
        SERVER_PATTERN.matcher(member.name()).replaceFirst("$1$2$4\0$3").getBytes(UTF_8);
    ByteBuffer label =
        ByteBuffer.allocate(labelPrefix.length + Integer.BYTES)
            .order(ByteOrder.LITTLE_ENDIAN)
            .put(labelPrefix);
    long[] points = new long[POINTS_PER_WEIGHT * (int) member.weight()];
    for (int i = 0; i < points.length; i++) {
      points[i] = KeyHash.CRC_32.hash(label.array(), 0, label.capacity());
      label.putInt(labelPrefix.length, (int) points[i]);
    }
    return points;
  }
}
