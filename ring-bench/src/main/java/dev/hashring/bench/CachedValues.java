package dev.hashring.bench;

import java.io.Serializable;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The values of the Spring benchmarks. They are serializable, as Spring Data Redis requires. */
final class CachedValues {
  static final int PAGE_SIZE = 100;

  private CachedValues() {}

  record User(long id, String name, String email) implements Serializable {}

  enum Status {
    NEW,
    PAID,
    SHIPPED
  }

  /** A mutable class with a many-to-one association, like a JPA entity. */
  @SuppressWarnings("serial")
  static final class Order implements Serializable {
    @Nullable Long id;
    int version;
    @Nullable UUID reference;
    @Nullable String description;
    @Nullable BigDecimal total;
    @Nullable Instant createdAt;
    @Nullable Status status;
    boolean isGift;
    @Nullable User customer;
    @Nullable List<String> tags;
  }

  static User createUser(long id) {
    return new User(id, "User " + id, id + "@example.com");
  }

  static List<Order> createOrders(int pageNumber) {
    Random random = new Random(pageNumber);
    List<User> customers = LongStream.range(0, 20).mapToObj(CachedValues::createUser).toList();
    List<Order> orders = new ArrayList<>();
    for (int i = 0; i < PAGE_SIZE; i++) {
      Order order = new Order();
      order.id = (long) pageNumber * PAGE_SIZE + i;
      order.version = random.nextInt(5);
      order.reference = new UUID(random.nextLong(), random.nextLong());
      order.description = "Order " + order.id + " of " + random.nextInt(20) + " items";
      order.total = BigDecimal.valueOf(random.nextInt(100_000), 2);
      order.createdAt = Instant.ofEpochMilli(1_700_000_000_000L + random.nextInt());
      order.status = Status.values()[random.nextInt(Status.values().length)];
      order.isGift = random.nextBoolean();
      order.customer = customers.get(random.nextInt(customers.size()));
      order.tags = new ArrayList<>(List.of("channel-" + random.nextInt(4), "region-" + i % 9));
      orders.add(order);
    }
    return orders;
  }
}
