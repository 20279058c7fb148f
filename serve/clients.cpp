#include "clients.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "refusal.h"

namespace coverset::serve {

void Client::enter(Stage stage) {
  kept_pace_until_ = Clock::now();
  const std::scoped_lock lock(all_.mutex_);
  if (stage_ != Stage::dismissed) stage_ = stage;
  if (stage == Stage::sending || stage == Stage::receiving) all_.held_ -= std::exchange(held_, 0);
}

void Client::await_request() { enter(Stage::sending); }

void Client::await_turn() { enter(Stage::queued); }

void Client::start_work() {
  enter(Stage::served);
  check_room();
}

void Client::start_reply(std::size_t bytes) {
  enter(Stage::receiving);
  hold(bytes);
}

void Client::note_progress(std::size_t bytes) {
  const std::chrono::nanoseconds earned(bytes * (std::nano::den / least_bytes_a_second));
  kept_pace_until_ = std::min(Clock::now(), kept_pace_until_.load() + earned);
}

/// False if memory is short and this one holds the most.
bool Client::hold(std::size_t bytes) {
  const std::scoped_lock lock(all_.mutex_);
  held_ += bytes;
  all_.held_ += bytes;
  while (all_.held_ > most_held_bytes) {
    Client* largest = this;
    for (Client& other : all_.clients_) {
      if (other.stage_ != Stage::served && other.held_ > largest->held_) largest = &other;
    }
    if (largest == this) return false;
    all_.held_ -= std::exchange(largest->held_, 0);
    largest->crowded_out_ = true;
    // This wakes its thread, which can still say why unless it is in the middle of a reply.
    ::shutdown(largest->socket_, largest->stage_ == Stage::receiving ? SHUT_RDWR : SHUT_RD);
  }
  return true;
}

void Client::hold_body(std::size_t bytes) {
  check_room();
  if (!hold(bytes)) crowded_out_ = true;
  check_room();
}

void Client::check_room() const {
  if (!crowded_out_) return;
  throw Refusal(429, fmt::format("the requests in hand pass the limit of {} MB together, and this "
                                 "is the largest that can give way. Send it again, or in parts",
                                 most_held_bytes / 1'000'000));
}

void Client::check_wanted() const {
  pollfd closing{socket_, POLLRDHUP, 0};
  const bool has_closed = ::poll(&closing, 1, 0) > 0;
  check_room();
  if (has_closed)
    throw Refusal(408, "the client closed its side of the connection, so the request was dropped");
}

Clients::~Clients() {
  for (Client& client : clients_) client.thread_ = {};
}

void Clients::close(Client& client) {
  // Under the lock, or another thread might shut down a later socket of the same number.
  const std::scoped_lock lock(mutex_);
  held_ -= std::exchange(client.held_, 0);
  client.stage_ = Client::Stage::gone;
  ::close(client.socket_);
}

void Clients::dismiss_one() {
  using enum Client::Stage;
  const std::scoped_lock lock(mutex_);
  Client* slowest = nullptr;
  for (Client& client : clients_) {
    if ((client.stage_ == sending || client.stage_ == receiving) &&
        (!slowest || client.kept_pace_until_.load() < slowest->kept_pace_until_.load()))
      slowest = &client;
  }
  if (slowest == nullptr) return;
  slowest->stage_ = dismissed;
  ::shutdown(slowest->socket_, SHUT_RDWR);
}

void Clients::add(int socket, const std::function<void(Client&)>& converse) {
  std::list<Client> ended;  // Their threads are joined once the lock is free.
  std::size_t open = 0;
  Client* added = nullptr;
  try {
    {
      const std::scoped_lock lock(mutex_);
      for (auto next = clients_.begin(); next != clients_.end();) {
        const auto client = next++;
        open += client->stage_ < Client::Stage::dismissed ? 1 : 0;
        if (client->stage_ == Client::Stage::gone) ended.splice(ended.end(), clients_, client);
      }
      added = &clients_.emplace_back(*this, socket);
    }
    if (open >= most_connections) dismiss_one();
    added->thread_ = std::jthread([this, added, &converse] {
      converse(*added);
      close(*added);
    });
  } catch (const std::exception&) {
    // There is no memory or no thread for it. The next one will have this one's.
    added ? close(*added) : static_cast<void>(::close(socket));
    dismiss_one();
  }
}

}  // namespace coverset::serve
