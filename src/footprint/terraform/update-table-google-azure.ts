import type { UpdateTable } from './update-behaviours.ts';

export const GOOGLE_UPDATES: UpdateTable = {
  'google_compute_instance google_compute_instance_from_template': {
    setting: 'tags metadata metadata_fingerprint resource_policies',
    restart:
      'machine_type min_cpu_platform service_account shielded_instance_config enable_display desired_status',
    growOnly: 'boot_disk.initialize_params.size',
  },
  'google_compute_disk google_compute_region_disk': {
    setting: 'provisioned_iops provisioned_throughput',
    growOnly: 'size',
  },
  'google_compute_instance_group_manager google_compute_region_instance_group_manager': {
    setting: 'target_size update_policy named_port wait_for_instances',
    rolloutIfProactive: 'version all_instances_config',
  },
  google_container_node_pool: {
    setting: 'node_count autoscaling management upgrade_settings',
    rollout: `version node_config.machine_type node_config.disk_size_gb node_config.disk_type node_config.image_type`,
  },
  google_container_cluster: {
    setting: 'maintenance_policy master_authorized_networks_config',
    upgrade: 'min_master_version',
  },
  google_cloud_run_v2_service: { setting: 'traffic scaling client client_version', rollout: 'template' },
  google_cloud_run_service: { setting: 'template traffic' },
  google_cloudfunctions2_function: { setting: 'build_config service_config' },
  google_sql_database_instance: {
    setting: `settings.version settings.maintenance_window settings.insights_config settings.disk_autoresize
      settings.disk_autoresize_limit settings.deletion_protection_enabled settings.backup_configuration.start_time
      settings.ip_configuration.authorized_networks`,
    restart: `database_version settings.tier settings.edition settings.availability_type settings.activation_policy
      settings.database_flags settings.backup_configuration.point_in_time_recovery_enabled`,
    growOnly: 'settings.disk_size',
    upgrade: 'database_version',
    retention: `settings.backup_configuration.transaction_log_retention_days
      settings.backup_configuration.backup_retention_settings.retained_backups`,
    keepsData:
      'settings.backup_configuration.enabled settings.backup_configuration.point_in_time_recovery_enabled',
  },
  google_spanner_instance: { setting: 'num_nodes processing_units autoscaling_config' },
  google_redis_instance: { restart: 'memory_size_gb redis_version', upgrade: 'redis_version' },
  google_filestore_instance: { growOnly: 'file_shares.capacity_gb' },
  google_storage_bucket: {
    setting: 'cors website logging storage_class public_access_prevention versioning',
    lifecycleRules: 'lifecycle_rule',
    lock: 'retention_policy.is_locked',
  },
  google_bigquery_dataset: {
    setting: 'friendly_name access',
    retentionOrForever: 'default_table_expiration_ms default_partition_expiration_ms',
    retention: 'max_time_travel_hours',
  },
  google_bigquery_table: { retentionOrForever: 'expiration_time time_partitioning.expiration_ms' },
  'google_logging_*_bucket_config': { retention: 'retention_days', lock: 'locked' },
  google_pubsub_topic: { retention: 'message_retention_duration' },
  google_pubsub_subscription: {
    setting: 'ack_deadline_seconds retry_policy dead_letter_policy',
    retention: 'message_retention_duration',
    keepsData: 'retain_acked_messages',
  },
  google_dns_record_set: { setting: 'ttl rrdatas routing_policy' },
  [`google_compute_autoscaler google_compute_region_autoscaler google_compute_firewall google_compute_health_check
    google_compute_url_map google_compute_security_policy google_*_iam_binding google_*_iam_policy
    google_monitoring_alert_policy google_monitoring_dashboard google_monitoring_uptime_check_config
    google_billing_budget`]: { setting: '*' },
};

export const AZURE_UPDATES: UpdateTable = {
  'azurerm_linux_virtual_machine azurerm_windows_virtual_machine': {
    setting: 'boot_diagnostics',
    restart: 'size network_interface_ids os_disk.disk_size_gb os_disk.caching',
    growOnly: 'os_disk.disk_size_gb',
  },
  'azurerm_linux_virtual_machine_scale_set azurerm_windows_virtual_machine_scale_set': {
    setting: 'instances scale_in',
    rollout: 'sku source_image_id source_image_reference custom_data',
  },
  azurerm_orchestrated_virtual_machine_scale_set: { setting: 'instances' },
  azurerm_managed_disk: {
    setting: 'disk_iops_read_write disk_mbps_read_write tier',
    restart: 'storage_account_type',
    growOnly: 'disk_size_gb',
  },
  azurerm_kubernetes_cluster: {
    setting: `default_node_pool.node_count default_node_pool.min_count default_node_pool.max_count
      default_node_pool.auto_scaling_enabled default_node_pool.upgrade_settings auto_scaler_profile sku_tier`,
    rollout: 'default_node_pool.vm_size default_node_pool.orchestrator_version',
    upgrade: 'kubernetes_version default_node_pool.orchestrator_version',
  },
  azurerm_kubernetes_cluster_node_pool: {
    setting: 'node_count min_count max_count auto_scaling_enabled upgrade_settings node_labels',
    rollout: 'vm_size orchestrator_version',
    upgrade: 'orchestrator_version',
  },
  azurerm_service_plan: { setting: 'worker_count maximum_elastic_worker_count', restart: 'sku_name' },
  'azurerm_*_web_app azurerm_*_function_app': { restart: 'app_settings site_config connection_string' },
  azurerm_container_app: { rollout: 'template' },
  'azurerm_postgresql_flexible_server azurerm_mysql_flexible_server': {
    setting: 'maintenance_window',
    restart: 'sku_name version',
    upgrade: 'version',
    retention: 'backup_retention_days',
  },
  azurerm_postgresql_flexible_server: { setting: 'auto_grow_enabled storage_tier', growOnly: 'storage_mb' },
  azurerm_mysql_flexible_server: {
    setting: 'storage.iops storage.auto_grow_enabled',
    growOnly: 'storage.size_gb',
  },
  azurerm_mssql_database: {
    setting: 'max_size_gb auto_pause_delay_in_minutes',
    restart: 'sku_name elastic_pool_id',
    retention: 'short_term_retention_policy.retention_days',
  },
  azurerm_redis_cache: { restart: 'capacity sku_name redis_version', upgrade: 'redis_version' },
  azurerm_cosmosdb_sql_container: {
    setting: 'throughput autoscale_settings',
    retentionOrForever: 'default_ttl',
  },
  'azurerm_log_analytics_workspace azurerm_application_insights': { retention: 'retention_in_days' },
  azurerm_eventhub: {
    growOnly: 'partition_count',
    retention: 'message_retention retention_description.retention_time_in_hours',
  },
  azurerm_storage_account: {
    setting: 'network_rules min_tls_version https_traffic_only_enabled',
    retention:
      'blob_properties.delete_retention_policy.days blob_properties.container_delete_retention_policy.days',
  },
  azurerm_storage_management_policy: { lifecycleRules: 'rule' },
  azurerm_key_vault: { setting: 'access_policy network_acls', lock: 'purge_protection_enabled' },
  [`azurerm_network_security_group azurerm_network_security_rule azurerm_route azurerm_route_table
    azurerm_dns_*_record azurerm_*_firewall_rule azurerm_monitor_autoscale_setting azurerm_monitor_*_alert
    azurerm_monitor_action_group azurerm_consumption_budget_*`]: { setting: '*' },
};
