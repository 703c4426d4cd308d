package dev.hashring.compat;

import com.google.auto.service.AutoService;
import dev.hashring.api.Circle;
import dev.hashring.api.CircleProvider;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Options;
import java.util.List;
import java.util.Map;

/** The {@code Ring} client of go-redis, with its default rendezvous hash. */
@AutoService(CircleProvider.class)
public final class GoRedisProvider extends CompatibleProvider {
  /** Called by the service loader. */
  public GoRedisProvider() {
    super("go-redis", KeyHash.XXH64, Map.of());
  }

  @Override
  public String getDefaultHashTag() {
    return "{}";
  }

  @Override
  public void checkMembers(List<Member> members, Options options) {
    rejectWeights(members, weight -> weight != 1, "has equal shards and requires weight 1");
  }

  @Override
  public List<Member> canonical(List<Member> members, Options options) {
    return sortActiveByName(members);
  }

  @Override
  public Circle create(List<Member> members, HashFunction hash, Options options) {
    return new GoRedisCircle(members, hash);
  }
}
