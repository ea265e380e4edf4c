import type { UpdateTable } from './update-behaviours.ts';

/** An attribute that the provider only computes anew, such as an instance's `public_ip`, counts as a setting. */
export const AWS_UPDATES: UpdateTable = {
  'aws_instance aws_spot_instance_request': {
    setting: `root_block_device.iops root_block_device.throughput root_block_device.volume_type
      root_block_device.delete_on_termination root_block_device.tags root_block_device.tags_all volume_tags monitoring
      disable_api_stop disable_api_termination instance_initiated_shutdown_behavior iam_instance_profile
      vpc_security_group_ids source_dest_check metadata_options credit_specification maintenance_options
      user_data_replace_on_change public_ip public_dns`,
    restart: 'instance_type user_data user_data_base64 capacity_reservation_specification',
    growOnly: 'root_block_device.volume_size ebs_block_device.volume_size',
  },
  aws_ebs_volume: { setting: 'iops throughput type final_snapshot', growOnly: 'size' },
  aws_autoscaling_group: {
    setting: `desired_capacity min_size max_size default_cooldown default_instance_warmup enabled_metrics
      health_check_grace_period protect_from_scale_in suspended_processes termination_policies capacity_rebalance
      wait_for_capacity_timeout wait_for_elb_capacity min_elb_capacity instance_refresh instance_maintenance_policy`,
    rolloutOnRefresh: 'launch_template launch_configuration mixed_instances_policy',
    rolloutIfTriggered: 'tag desired_capacity min_size max_size',
  },
  aws_eks_node_group: {
    setting: 'scaling_config update_config force_update_version node_repair_config',
    rollout: 'version release_version launch_template',
    upgrade: 'version release_version',
  },
  aws_eks_cluster: {
    setting: 'enabled_cluster_log_types vpc_config.public_access_cidrs',
    upgrade: 'version',
  },
  aws_ecs_service: {
    setting: `desired_count deployment_maximum_percent deployment_minimum_healthy_percent deployment_circuit_breaker
      health_check_grace_period_seconds wait_for_steady_state propagate_tags enable_ecs_managed_tags alarms`,
    rollout: 'task_definition platform_version network_configuration force_new_deployment triggers',
  },
  aws_ec2_fleet: { setting: 'target_capacity_specification.total_target_capacity' },
  aws_spot_fleet_request: { setting: 'target_capacity' },
  aws_emr_instance_group: { setting: 'instance_count' },
  aws_appautoscaling_target: { setting: 'min_capacity max_capacity suspended_state' },
  aws_lambda_function: {
    setting: `memory_size timeout environment handler runtime layers architectures ephemeral_storage role filename
      source_code_hash code_sha256 source_code_size s3_bucket s3_key s3_object_version image_uri image_config publish
      version qualified_arn qualified_invoke_arn logging_config tracing_config dead_letter_config`,
    stopsAtZero: 'reserved_concurrent_executions',
  },
  aws_lambda_alias: { setting: 'function_version routing_config' },
  aws_lambda_provisioned_concurrency_config: { setting: 'provisioned_concurrent_executions' },
  aws_lambda_event_source_mapping: {
    setting: 'batch_size maximum_batching_window_in_seconds parallelization_factor scaling_config',
    stopsWhenOff: 'enabled',
  },
  aws_db_instance: {
    setting: `iops storage_throughput max_allocated_storage multi_az backup_window maintenance_window
      auto_minor_version_upgrade copy_tags_to_snapshot delete_automated_backups monitoring_interval monitoring_role_arn
      enabled_cloudwatch_logs_exports vpc_security_group_ids publicly_accessible`,
    restart:
      'instance_class engine_version port storage_type ca_cert_identifier db_subnet_group_name identifier',
    growOnly: 'allocated_storage',
    upgrade: 'engine_version',
    retention: 'backup_retention_period performance_insights_retention_period',
    restartsAtZero: 'backup_retention_period',
    keepsData: 'performance_insights_enabled',
  },
  'aws_rds_cluster aws_docdb_cluster aws_neptune_cluster': {
    setting: 'preferred_backup_window preferred_maintenance_window vpc_security_group_ids',
    restart: 'engine_version port',
    upgrade: 'engine_version',
    retention: 'backup_retention_period',
  },
  aws_rds_cluster: {
    setting: 'serverlessv2_scaling_configuration enabled_cloudwatch_logs_exports copy_tags_to_snapshot',
    restart: 'db_cluster_instance_class',
    growOnly: 'allocated_storage',
    retention: 'backtrack_window',
  },
  'aws_rds_cluster_instance aws_docdb_cluster_instance aws_neptune_cluster_instance': {
    setting: 'promotion_tier preferred_maintenance_window auto_minor_version_upgrade',
    restart: 'instance_class',
  },
  'aws_elasticache_replication_group aws_elasticache_cluster': {
    setting: 'maintenance_window snapshot_window notification_topic_arn security_group_ids',
    restart: 'node_type engine_version',
    upgrade: 'engine_version',
    retention: 'snapshot_retention_limit',
  },
  aws_elasticache_replication_group: { setting: 'num_cache_clusters replicas_per_node_group' },
  aws_redshift_cluster: {
    restart: 'node_type number_of_nodes',
    retention: 'automated_snapshot_retention_period',
    retentionOrForever: 'manual_snapshot_retention_period',
  },
  'aws_opensearch_domain aws_elasticsearch_domain': {
    setting: 'cluster_config.instance_count ebs_options.iops ebs_options.throughput ebs_options.volume_size',
    rollout: 'cluster_config.instance_type',
  },
  aws_opensearch_domain: { upgrade: 'engine_version' },
  aws_elasticsearch_domain: { upgrade: 'elasticsearch_version' },
  aws_dynamodb_table: {
    setting: 'read_capacity write_capacity billing_mode on_demand_throughput table_class',
    retention: 'point_in_time_recovery.recovery_period_in_days',
    keepsData: 'point_in_time_recovery.enabled',
    deletesData: 'ttl.enabled ttl.attribute_name',
    growOnly: 'warm_throughput',
  },
  aws_msk_cluster: {
    rollout: 'kafka_version broker_node_group_info.instance_type',
    upgrade: 'kafka_version',
    growOnly: 'number_of_broker_nodes broker_node_group_info.storage_info.ebs_storage_info.volume_size',
  },
  aws_mq_broker: { restart: 'host_instance_type engine_version', upgrade: 'engine_version' },
  aws_efs_file_system: { setting: 'throughput_mode provisioned_throughput_in_mibps lifecycle_policy' },
  'aws_fsx_*_file_system': { growOnly: 'storage_capacity', retention: 'automatic_backup_retention_days' },
  aws_sqs_queue: {
    setting: `visibility_timeout_seconds delay_seconds max_message_size receive_wait_time_seconds redrive_policy
      redrive_allow_policy policy`,
    retention: 'message_retention_seconds',
  },
  aws_kinesis_stream: {
    setting: 'shard_count shard_level_metrics stream_mode_details',
    retention: 'retention_period',
  },
  aws_cloudwatch_log_group: { retentionOrForever: 'retention_in_days' },
  aws_cloudtrail_event_data_store: { retention: 'retention_period' },
  aws_timestreamwrite_table: { retention: 'retention_properties.magnetic_store_retention_period_in_days' },
  aws_backup_plan: {
    setting: 'rule.schedule rule.start_window rule.completion_window',
    retentionOrForever: 'rule.lifecycle.delete_after rule.copy_action.lifecycle.delete_after',
  },
  aws_s3_bucket: { lifecycleRules: 'lifecycle_rule' },
  aws_s3_bucket_lifecycle_configuration: { lifecycleRules: 'rule' },
  aws_ecr_lifecycle_policy: { lifecycleRules: 'policy' },
  aws_ecr_repository: { setting: 'image_tag_mutability image_scanning_configuration' },
  aws_kms_key: { setting: 'policy deletion_window_in_days enable_key_rotation', stopsWhenOff: 'is_enabled' },
  aws_iam_role: {
    setting: 'assume_role_policy max_session_duration permissions_boundary inline_policy managed_policy_arns',
  },
  'aws_iam_policy aws_iam_*_policy aws_s3_bucket_policy aws_sqs_queue_policy aws_sns_topic_policy aws_ecr_repository_policy':
    { setting: 'policy' },
  aws_route53_record: { setting: 'ttl records alias weighted_routing_policy health_check_id' },
  'aws_lb aws_alb': {
    setting: 'idle_timeout access_logs security_groups enable_http2 drop_invalid_header_fields',
  },
  'aws_lb_target_group aws_alb_target_group': {
    setting: 'health_check deregistration_delay slow_start stickiness',
  },
  // These hold rules or templates and no data, so the old values restore them.
  [`aws_security_group aws_security_group_rule aws_vpc_security_group_*_rule aws_network_acl aws_route aws_route_table
    aws_lb_listener aws_lb_listener_rule aws_wafv2_web_acl aws_wafv2_ip_set aws_s3_*_public_access_block
    aws_s3_bucket_cors_configuration aws_launch_template aws_autoscaling_policy aws_autoscaling_schedule
    aws_appautoscaling_policy aws_cloudwatch_*_alarm aws_cloudwatch_dashboard aws_cloudwatch_log_metric_filter
    aws_budgets_budget aws_ec2_tag`]: { setting: '*' },
};
