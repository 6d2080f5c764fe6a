// PAPI's C++11 classes over sde_lib.h, which says what each call does. The objects are handles:
// deleting one leaves its event registered.
#ifndef PAPI_SDE_LIB_HPP
#define PAPI_SDE_LIB_HPP

#include "sde_lib.h"

#include <exception>
#include <type_traits>

namespace papi_sde
{

namespace detail
{

// A type that SDE lacks gets -1, which the library refuses.
template <typename T> constexpr int type_code()
{
    return std::is_floating_point<T>::value ? (sizeof(T) == sizeof(double)  ? PAPI_SDE_double
                                               : sizeof(T) == sizeof(float) ? PAPI_SDE_float
                                                                            : -1)
           : !std::is_integral<T>::value    ? -1
           : sizeof(T) == sizeof(long long) ? PAPI_SDE_long_long
           : sizeof(T) == sizeof(int)       ? PAPI_SDE_int
                                            : -1;
}

template <typename T> void *address_of(T &object)
{
    return const_cast<void *>(static_cast<const volatile void *>(&object));
}

inline void require(int status)
{
    if (status != SDE_OK)
        throw std::exception();
}

template <typename Event, typename... Arguments> Event *make(Arguments... arguments)
{
    try {
        return new Event(arguments...);
    } catch (const std::exception &) {
        return nullptr;
    }
}

} // namespace detail

class PapiSde
{
  public:
    typedef int (*Comparison)(const void *, const void *);

    class CreatedCounter
    {
      public:
        CreatedCounter(papi_handle_t library, const char *name, int mode)
        {
            detail::require(papi_sde_create_counter(library, name, mode, &handle_));
        }
        template <typename T> int increment(const T &amount)
        {
            return papi_sde_inc_counter(handle_, static_cast<long long>(amount));
        }
        int reset()
        {
            return papi_sde_reset_counter(handle_);
        }

      private:
        void *handle_ = nullptr;
    };

    class Recorder
    {
      public:
        Recorder(papi_handle_t library, const char *name, size_t value_size, Comparison compare)
        {
            detail::require(papi_sde_create_recorder(library, name, value_size, compare, &handle_));
        }
        template <typename T> int record(const T &value)
        {
            return papi_sde_record(handle_, sizeof value, &value);
        }
        int reset()
        {
            return papi_sde_reset_recorder(handle_);
        }

      private:
        void *handle_ = nullptr;
    };

    class CountingSet
    {
      public:
        CountingSet(papi_handle_t library, const char *name)
        {
            detail::require(papi_sde_create_counting_set(library, name, &handle_));
        }
        template <typename T> int insert(size_t key_size, const T &element, uint32_t type_id)
        {
            return papi_sde_counting_set_insert(handle_, sizeof element, key_size, &element,
                                                type_id);
        }
        template <typename T> int insert(const T &element, uint32_t type_id)
        {
            return insert(sizeof element, element, type_id);
        }
        template <typename T> int remove(size_t key_size, const T &element, uint32_t type_id)
        {
            return papi_sde_counting_set_remove(handle_, key_size, &element, type_id);
        }

      private:
        void *handle_ = nullptr;
    };

    PapiSde(const char *library_name) : library_(papi_sde_init(library_name))
    {
    }

    template <typename T> int register_counter(const char *name, int mode, T &variable)
    {
        return papi_sde_register_counter(library_, name, mode, detail::type_code<T>(),
                                         detail::address_of(variable));
    }

    // The callback returns an integer: a real number would come back in another register.
    template <typename T, typename P>
    int register_counter_cb(const char *name, int mode, T (*callback)(P *), P &argument)
    {
        return papi_sde_register_counter_cb(
            library_, name, mode, std::is_integral<T>::value ? detail::type_code<T>() : -1,
            reinterpret_cast<papi_sde_fptr_t>(reinterpret_cast<void (*)()>(callback)),
            detail::address_of(argument));
    }

    int unregister_counter(const char *name)
    {
        return papi_sde_unregister_counter(library_, name);
    }

    int describe_counter(const char *name, const char *description)
    {
        return papi_sde_describe_counter(library_, name, description);
    }

    int add_counter_to_group(const char *name, const char *group_name, uint32_t operation)
    {
        return papi_sde_add_counter_to_group(library_, name, group_name, operation);
    }

    // These three return an object for the caller to delete, or nullptr.
    CreatedCounter *create_counter(const char *name, int mode)
    {
        return detail::make<CreatedCounter>(library_, name, mode);
    }
    Recorder *create_recorder(const char *name, size_t value_size, Comparison compare)
    {
        return detail::make<Recorder>(library_, name, value_size, compare);
    }
    CountingSet *create_counting_set(const char *name)
    {
        return detail::make<CountingSet>(library_, name);
    }

  private:
    papi_handle_t library_;
};

template <typename T>
PapiSde::CreatedCounter &operator+=(PapiSde::CreatedCounter &counter, const T amount)
{
    counter.increment(amount);
    return counter;
}

inline PapiSde::CreatedCounter &operator++(PapiSde::CreatedCounter &counter)
{
    return counter += 1;
}

inline PapiSde::CreatedCounter &operator--(PapiSde::CreatedCounter &counter)
{
    return counter += -1;
}

} // namespace papi_sde

#endif
